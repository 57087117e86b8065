import { Server } from 'socket.io';

export function attach(server) {
  const rooms = new Map();
  const io = new Server(server);
  io.on('connection', (socket) => {
    const { room } = socket.handshake.auth;
    if (!rooms.has(room)) rooms.set(room, []);
    const messages = rooms.get(room);
    void socket.join(room);
    socket.emit('messages', messages);
    socket.on('message', (text, acknowledge) => {
      messages.push(text);
      acknowledge();
      io.to(room).emit('messages', messages);
    });
  });
}
