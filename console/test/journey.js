import assert from 'node:assert/strict';
import { button, choose, chooseFile, confirm, dialog, field, go, row, see } from './browser.js';
import { asAdmin, iccid, site } from './site.js';

const [first, second] = [iccid(1), iccid(2)];
// The breaker opens only when many different cards fail.
const others = Array.from({ length: 13 }, (_, i) => iccid(3 + i));
const tile = (page, name) => page.getByRole('group', { name, exact: true });

export function journey() {
  asAdmin('signs in by a link, which leaves the address bar', async (page) => {
    await see(page, 'Three steps to your first poll');
    assert.equal(page.url(), `${site.simpoll.url}/`);
  });

  asAdmin('tests an account, and adds it', async (page) => {
    await button(page, 'Add account').click();
    const form = dialog(page);
    await field(form, 'Account ID').fill('acme');
    await choose(form, 'Connector', 'HTTP gateway');
    await field(form, 'Base URL').fill(site.carrier.url);
    await field(form, 'api_key').fill('wrong-key');
    await field(form, 'Calls a second').fill('50');
    await form.getByText('Timing').click();
    await field(form, 'Pacing guard').fill('1000'); // A busy machine would forfeit permits.
    await form.getByText('Test before saving').click();
    await field(form, 'ICCID').fill(first);
    await button(form, 'Run test').click();
    await see(form, 'The carrier refused the credentials');
    await field(form, 'api_key').fill(site.carrier.apiKey);
    await field(form, 'ICCID').press('Enter');
    await see(form, 'The carrier answered every read.');
    await confirm(page, 'Save');
    await see(row(page, 'acme'), '50 calls/s');
  });

  asAdmin('imports a GBK file that has a bad row', async (page) => {
    await go(page, 'Overview');
    await button(page, 'Import cards').click();
    const waterMeter = Buffer.from('cbaeb1ed', 'hex');
    await chooseFile(
      page,
      'fleet.csv',
      Buffer.concat([
        Buffer.from(`iccid,category\n${first},`),
        waterMeter,
        Buffer.from(`\n${second},\noops,\n${others.join(',\n')},\n`),
      ]),
    );
    await see(dialog(page).getByRole('alert'), /encoding/);
    await choose(dialog(page), 'Encoding', 'GBK');
    await see(dialog(page), '水表');
    await see(row(page, 'Row 4'), /iccid/i);
    assert.ok(await button(dialog(page), 'Import').isDisabled());
    await field(page, 'Skip bad rows').check();
    await button(dialog(page), 'Import').click();
    await see(page, 'Added 15 and updated 0.');
    await confirm(page, 'Done');
    await see(row(page, first), '水表');
  });

  asAdmin('adds a config beside its preview', async (page) => {
    await go(page, 'Polling configs');
    await button(page, 'Add config').click();
    const form = dialog(page);
    await field(form, 'Name').fill('Eager');
    await choose(form, 'Account', 'acme');
    await field(form, 'Status interval').fill('1');
    await choose(form.locator('.ant-form-item', { hasText: 'Status interval' }), 'Unit', 's');
    await see(form, 'Matching cards: 15');
    await confirm(page, 'Save');
    await see(row(page, 'Eager'), '1 s');
  });

  asAdmin('sees the cards polled, and by which config', async (page) => {
    await go(page, 'Cards');
    await see(row(page, second), 'Active');
    await page.getByRole('link', { name: first }).click();
    await see(row(page, 'Every 1 s'), 'Eager');
  });

  asAdmin('checks a card now', async (page) => {
    await site.carrier.call('PATCH', `/admin/cards/${first}`, { used_bytes: 3 * 2 ** 30 });
    await button(page, 'Check now').click();
    await see(page.getByRole('alert').filter({ hasText: 'Fresh from the carrier' }), '3 GB');
    await see(tile(page, 'Usage'), '3 GB');
    await page.getByRole('img', { name: 'Used in the billing cycle' }).locator('canvas').first().waitFor();
  });

  asAdmin('stops it', async (page) => {
    await button(page, 'Stop').click();
    await field(dialog(page), 'Reason').fill('unpaid bill');
    await confirm(page, 'Stop');
    await see(page.getByRole('listitem').filter({ hasText: 'unpaid bill' }), 'Confirmed');
    await see(tile(page, 'Status'), 'Suspended');
    assert.equal((await site.carrier.call('GET', `/admin/cards/${first}`)).status, 'suspended');
  });

  asAdmin('learns why a card is stale when the carrier breaks', async (page) => {
    await site.simpoll.call('PUT', '/v1/system-configs/polling.failure.backoff_seconds', { value: '1' });
    await site.carrier.call('PATCH', '/admin/behaviour', { down: true });
    await see(page, 'Its account holds it up. Nearly every call fails.');
    await go(page, 'Overview');
    await see(row(page, 'acme'), 'Carrier down');
  });

  asAdmin('handles the alert, and sees it recover', async (page) => {
    await go(page, 'Alerts');
    const alert = row(page, 'Carrier down').filter({ hasText: 'Whole account' });
    await button(alert, 'Handle').click();
    await field(page, 'Note').fill('told the carrier');
    await confirm(page, 'Handle');
    await see(alert, 'Handled');
    await site.carrier.call('PATCH', '/admin/behaviour', { down: false });
    await button(alert, 'Details').click();
    await see(dialog(page), 'told the carrier');
    await see(dialog(page), 'Recovered');
    await page.keyboard.press('Escape');
    await go(page, 'Overview');
    await see(row(page, 'acme'), 'Healthy');
  });
}
