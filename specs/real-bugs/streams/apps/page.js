/** The page of every app: a button that asks, and the answer as it streams in. `answer` yields pieces of text. */
export function mount(answer) {
  document.body.innerHTML = '<button>Ask</button><p role="status"></p><pre role="log"></pre>';
  const [button, status, log] = document.body.children;
  button.addEventListener('click', async () => {
    log.textContent = '';
    status.textContent = 'Answering';
    try {
      for await (const text of answer()) log.append(text);
      status.textContent = 'Done';
    } catch (error) {
      status.textContent = `Failed: ${error.message}`;
    }
  });
}
