// The real services and a simulated carrier, on loopback.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chmod, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const simpoll = process.env.SIMPOLL ?? fileURLToPath(new URL('../../bin/simpoll', import.meta.url));

/** Runs a command until it prints its address. */
async function start(args, env) {
  const child = spawn(simpoll, args, { env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
  const exited = once(child, 'exit');
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  const url = await new Promise((resolve, reject) => {
    createInterface(child.stdout).on('line', (line) => {
      const [address] = /http:\/\/127\.0\.0\.1:\d+/.exec(line) ?? [];
      if (address) resolve(address);
    });
    exited.then(() => reject(new Error(`simpoll ${args[0]} ended: ${log}`)), reject);
  });
  return { url, stop: () => (child.kill('SIGINT'), exited) };
}

const caller = (url, headers) => async (method, path, body) => {
  const response = await fetch(url + path, {
    method,
    headers,
    body: typeof body === 'object' ? JSON.stringify(body) : body,
  });
  const text = await response.text();
  assert.ok(response.ok, `${method} ${path}: ${text}`);
  return text && JSON.parse(text);
};

export async function startSimpoll() {
  const dir = await mkdtemp(join(tmpdir(), 'simpoll-console-'));
  await chmod(dir, 0o755); // Under root, PostgreSQL runs as nobody.
  const token = randomUUID();
  const { url, stop } = await start(['dev', '--data-dir', join(dir, 'data')], {
    SIMPOLL_HTTP_LISTEN: '127.0.0.1:0',
    SIMPOLL_GRPC_LISTEN: '127.0.0.1:0',
    SIMPOLL_ADMIN_TOKEN: token,
  });
  return {
    url,
    token,
    call: caller(url, { Authorization: `Bearer ${token}` }),
    stop: () => stop().then(() => rm(dir, { recursive: true, force: true })),
  };
}

export async function startCarrier() {
  const apiKey = randomUUID();
  const { url, stop } = await start(['simulate', '--credential', `api_key=${apiKey}`]);
  return { url, apiKey, call: caller(url), stop };
}
