export const socketUrlOf = (origin) => origin.replace('http', 'ws');

/** For a client with `items`, `add` and `remove`. */
export const LIST = {
  read: (list) => [...list.items()],
  actions: {
    add: (list, { token }) => list.add(token),
    remove: {
      targets: (items) => items,
      removes: true,
      run: (list, { target }) => list.remove(target),
    },
  },
};

export const listOfYjs = (items) => ({
  items: () => items.toArray(),
  add: (text) => items.push([text]),
  remove: (text) => items.delete(items.toArray().indexOf(text)),
});
