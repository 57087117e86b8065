// What the apps for `sim.replicas` share.
export const socketUrlOf = (origin) => origin.replace('http', 'ws');

/** For a client with `items()`, `add(text)` and `remove(index)`. */
export const LIST = {
  read: (list) => [...list.items()],
  actions: {
    add: (list, { token }) => list.add(token),
    remove: {
      targets: (items) => items,
      removes: true,
      run: (list, { target }) => list.remove(list.items().indexOf(target)),
    },
  },
};

export const listOfYjs = (items) => ({
  items: () => items.toArray(),
  add: (text) => items.push([text]),
  remove: (index) => items.delete(index),
});
