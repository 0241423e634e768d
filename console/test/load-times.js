// Prints each page's load time with a thousand and with a million cards. The two
// installations take turns, so that whatever else the machine does slows both.
import { setTimeout as sleep } from 'node:timers/promises';
import { launch, openTab } from './browser.js';
import { startCarrier, startSimpoll } from './stack.js';

const sizes = [1000, 1_000_000];
const rounds = 5;
const iccid = (number) => `899900000${String(number).padStart(10, '0')}1`;

/** Each page, and a text that shows once its slowest read is in. */
const pages = {
  '/': 'Routine',
  '/accounts': 'Paused',
  '/cards': iccid(19),
  '/cards?q=14400000999': iccid(999),
  '/cards?account=big&category=kind-7&stale=3600': iccid(7),
  '/cards?status=CARD_STATUS_TERMINATED': 'No cards match',
  [`/cards/${iccid(500)}`]: 'Its account holds it up',
  '/configs': 'Every card',
  '/scenes': 'order_paid',
  '/alerts': 'Nothing is failing',
  '/settings': 'polling.task.step_order',
};

async function fill(simpoll, carrier, size) {
  await simpoll.call('POST', '/v1/carrier-accounts', {
    id: 'big',
    connector: 'http',
    base_url: carrier.url,
    credentials: { api_key: carrier.apiKey },
    qps: 10,
    paused: true,
  });
  for (let from = 0; from < size; from += 100_000) {
    const numbers = Array.from({ length: Math.min(100_000, size - from) }, (_, i) => from + i);
    const rows = numbers.map((n) => `${iccid(n)},${14400000000 + n},kind-${n % 10}`);
    await simpoll.call('POST', '/v1/iot-cards:import?account=big', `iccid,msisdn,category\n${rows.join('\n')}`);
  }
  while (Number((await simpoll.call('GET', '/v1/polling-stats')).accounts[0].loaded_cards) < size) await sleep(1000);
  console.error(`${size} cards are loaded`);
}

/** Times a full reload with the scripts cached, and the slowest API call within it. */
async function load(page, path, text) {
  await page.goto(path);
  const shown = await page.waitForFunction(
    (text) => document.body.textContent.includes(text) && performance.now(),
    text,
  );
  const shownAt = await shown.jsonValue();
  const calls = await page.evaluate(() =>
    performance
      .getEntriesByType('resource')
      .filter(({ name }) => name.includes('/v1/'))
      .map((call) => call.responseEnd - call.requestStart),
  );
  await page.goto('about:blank');
  return { page: shownAt, call: Math.max(...calls) };
}

const median = (values) => Math.round(values.toSorted((a, b) => a - b)[values.length >> 1]);

const running = [];
const keep = async (starting) => running[running.push(await starting) - 1];
const browser = await launch();
try {
  const carrier = await keep(startCarrier());
  const tabs = [];
  for (const size of sizes) {
    const simpoll = await keep(startSimpoll());
    await fill(simpoll, carrier, size);
    const { page } = await openTab(browser, simpoll.url);
    await load(page, `/#token=${simpoll.token}`, pages['/']);
    tabs.push(page);
  }
  console.log('Median ms with 1,000 and 1,000,000 cards:\n\n| Path | Page | Slowest call |\n|---|---|---|');
  for (const [path, text] of Object.entries(pages)) {
    const times = tabs.map(() => []);
    for (let round = 0; round < rounds; round++) {
      for (const [i, tab] of tabs.entries()) times[i].push(await load(tab, path, text));
    }
    const medians = (of) => times.map((samples) => median(samples.map((sample) => sample[of]))).join(', ');
    console.log(`| ${path} | ${medians('page')} | ${medians('call')} |`);
  }
} finally {
  await Promise.all([browser.close(), ...running.map((program) => program.stop())]);
}
