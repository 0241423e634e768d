// One installation and one browser serve all the tests, because starting them is most of the cost.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { launch, openTab } from './browser.js';
import { startCarrier, startSimpoll } from './stack.js';

export const site = {};

export async function setUp() {
  const starts = Object.entries({ simpoll: startSimpoll, carrier: startCarrier, browser: launch });
  const results = await Promise.allSettled(starts.map(async ([name, start]) => (site[name] = await start())));
  assert.ifError(results.find(({ reason }) => reason)?.reason);
  site.admin = await openTab(site.browser, site.simpoll.url);
  await site.admin.page.goto(`/#token=${site.simpoll.token}`);
}

export const tearDown = () => Promise.all([site.browser?.close(), site.carrier?.stop(), site.simpoll?.stop()]);

async function watch({ page, offences }, run) {
  try {
    await run(page);
  } catch (error) {
    throw new Error(`${error.stack}\n\n${page.url()} shows:\n${await page.locator('body').innerText()}`, {
      cause: error,
    });
  }
  assert.deepEqual(offences.splice(0), []);
}

/** A test in the admin's tab. */
export const asAdmin = (name, run) => it(name, () => watch(site.admin, run));

/** A test in a browser profile of its own, signed out. */
export const asVisitor = (name, run, options) =>
  it(name, async (t) => {
    const tab = await openTab(site.browser, site.simpoll.url, options);
    t.after(() => tab.page.context().close());
    await watch(tab, run);
  });

/** Adds an account on the simulated carrier, and its cards. */
export async function addAccount(id, cards, fields) {
  const { simpoll, carrier } = site;
  await simpoll.call('POST', '/v1/carrier-accounts', {
    id,
    connector: 'http',
    base_url: carrier.url,
    credentials: { api_key: carrier.apiKey },
    qps: 50,
    batch_size: 50,
    guard_ms: 1000,
    ...fields,
  });
  await simpoll.call('POST', '/v1/iot-cards:batchUpsert', { cards: cards.map((card) => ({ account: id, ...card })) });
}

export const iccid = (number) => `8999000000000${String(number).padStart(6, '0')}1`;
