import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** A TCP relay on loopback in front of a database, whose connections can go silent without ending. */
export async function startRelay(databaseUrl) {
  const url = new URL(databaseUrl);
  const port = Number(url.port);
  const links = new Set();
  let silentFromStart = false;
  let loseAnswerTo;
  let slow = false;

  const server = createServer({ allowHalfOpen: true }, (near) => {
    const far = connect(port, '127.0.0.1');
    const link = { near, far, up: !silentFromStart, down: !silentFromStart };
    links.add(link);
    near.on('data', (data) => {
      if (link.up) far.write(data);
      if (!loseAnswerTo || !data.includes(loseAnswerTo)) return;
      loseAnswerTo = undefined;
      link.down = false;
      relay.lostAnswers++;
    });
    far.on('data', (data) => {
      if (link.down) near.write(data);
      if (!slow) return;
      far.pause();
      setTimeout(() => far.resume(), 50);
    });
    near.on('end', () => link.up && far.end()).on('error', () => far.destroy());
    far.on('close', () => link.down && near.end()).on('error', () => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  url.port = String(server.address().port);

  const relay = {
    url: url.href,
    lostAnswers: 0,
    /** Silences the connections that are open, for good. */
    stall() {
      for (const link of links) Object.assign(link, { up: false, down: false });
    },
    /** Whether new connections are accepted and then never answered. */
    stallNew(on) {
      silentFromStart = on;
    },
    /** The next request with this text reaches the server, and nothing more comes back on its connection. */
    loseAnswer(text) {
      loseAnswerTo = text;
    },
    /** Answers come a piece at a time. */
    trickle() {
      slow = true;
    },
    close() {
      for (const { near, far } of links) for (const socket of [near, far]) socket.destroy();
      server.close();
    },
  };
  return relay;
}
