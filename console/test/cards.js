import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { before } from 'node:test';
import { button, choose, confirm, dialog, field, go, row, see } from './browser.js';
import { addAccount, asAdmin, iccid, site } from './site.js';

const fleet = Array.from({ length: 25 }, (_, i) => ({
  iccid: iccid(100 + i),
  msisdn: `1440000${100 + i}`,
  category: i < 3 ? 'vans' : 'meters',
}));

async function search(page, text) {
  await page.getByRole('searchbox', { name: /^ICCID/ }).fill(text);
  await page.keyboard.press('Enter');
}

export function cards() {
  before(() => addAccount('bulk', fleet));

  asAdmin('filters and pages, and keeps both in the URL', async (page) => {
    await go(page, 'Cards');
    await choose(page, 'Account', 'bulk');
    await row(page, iccid(119)).waitFor();
    await button(page, 'Next').click();
    await row(page, iccid(124)).waitFor();
    await page.reload();
    await row(page, iccid(124)).waitFor();
    assert.equal(await row(page, 'bulk').count(), 5);
    await button(page, 'First page').click();
    await row(page, iccid(100)).waitFor();
  });

  asAdmin('finds an MSISDN, and exports what it found', async (page) => {
    await search(page, fleet[22].msisdn);
    await row(page, iccid(122)).waitFor();
    await button(page, 'Export').click();
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.getByRole('menuitem', { name: 'CSV' }).click(),
    ]);
    assert.deepEqual((await readFile(await download.path(), 'utf8')).match(/8999\d{16}/g), [iccid(122)]);
  });

  asAdmin('checks the selected cards of a pasted list', async (page) => {
    await search(page, [iccid(110), iccid(123), iccid(999)].join(' '));
    await see(page, '1 of the 3 ICCIDs match no card here.');
    await page.getByRole('checkbox', { name: iccid(123) }).check();
    await button(page, 'Check now').click();
    await see(dialog(page), '1 card will be checked');
    await confirm(page, 'Check now');
    await see(page, '1 of 1 succeeded');
  });

  asAdmin('counts the cards that match before it stops them', async (page) => {
    await search(page, '');
    await row(page, iccid(100)).waitFor();
    await button(page, 'Stop').click();
    await see(dialog(page), '25 cards will be stopped');
    await confirm(page, 'Cancel');
    await field(page, 'Category').fill('vans');
    await page.keyboard.press('Enter');
    await row(page, 'meters').first().waitFor({ state: 'detached' });
    await button(page, 'Stop').click();
    await see(dialog(page), '3 cards will be stopped');
    await confirm(page, 'Stop');
    await see(page, '3 of 3 succeeded');
    const { commands } = await site.simpoll.call('GET', '/v1/commands?account=bulk');
    assert.deepEqual(commands.map((command) => command.iccid).sort(), [iccid(100), iccid(101), iccid(102)]);
  });

  asAdmin('edits an account and keeps all that was not touched', async (page) => {
    const stored = await site.simpoll.call('GET', '/v1/carrier-accounts/bulk');
    await go(page, 'Accounts');
    await button(row(page, 'bulk'), 'Edit').click();
    await field(page, 'Calls a second').fill('40');
    await confirm(page, 'Save');
    assert.deepEqual(await site.simpoll.call('GET', '/v1/carrier-accounts/bulk'), { ...stored, qps: 40 });
    await button(row(page, 'bulk'), 'Pause').click();
    await confirm(page, 'Pause');
    await see(row(page, 'bulk'), 'Paused');
  });
}
