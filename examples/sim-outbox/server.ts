import { createServer } from 'node:http';
import express, { type Response } from 'express';

export interface Note {
  id: string;
  text: string;
}

/** A list of notes. Each listener gets all of it when it connects, and after each change. */
export function notesServer(database: Map<string, Note[]>, { skipsRepeats = true } = {}) {
  const listeners = new Set<Response>();
  const notes = () => database.get('notes') ?? [];
  const tell = (listener: Response) => listener.write(`data: ${JSON.stringify(notes())}\n\n`);

  const app = express();
  app.get('/events', (_, response) => {
    response.type('text/event-stream').on('close', () => listeners.delete(response));
    listeners.add(response);
    tell(response);
  });
  app.post('/notes', express.json(), (request, response) => {
    const note: Note = request.body;
    const isRepeat = notes().some(({ id }) => id === note.id);
    if (!isRepeat || !skipsRepeats) database.set('notes', [...notes(), note]);
    listeners.forEach(tell);
    response.sendStatus(204);
  });
  return createServer(app);
}
