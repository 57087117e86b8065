import { Queue } from 'workbox-background-sync/Queue.mjs';

const outbox = new Queue('outbox');

async function keepForLater(request) {
  await outbox.pushRequest({ request });
  return Response.json([], { status: 202 });
}

self.onactivate = (event) => event.waitUntil(self.clients.claim());
self.onmessage = (event) => event.waitUntil(Promise.allSettled([outbox.replayRequests()]));
self.onfetch = (event) => {
  const { request } = event;
  if (request.method === 'POST') event.respondWith(fetch(request.clone()).catch(() => keepForLater(request)));
};
