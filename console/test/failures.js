import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { button, confirm, dialog, field, go, row, see, seeFieldError } from './browser.js';
import { addAccount, asAdmin, iccid, site } from './site.js';

const markup = '<i id="injected">text</i>';

async function refused(page, label, value, error) {
  await field(dialog(page), label).fill(value);
  await button(dialog(page), 'Save').click();
  await seeFieldError(dialog(page), label, error);
}

export function failures() {
  asAdmin('Overview says that control is away, keeps its figures, and recovers', async (page) => {
    await go(page, 'Overview');
    await see(page, 'Executors');
    await page.context().setOffline(true);
    try {
      await see(page, 'Control cannot be reached');
      await see(page, 'Executors');
    } finally {
      await page.context().setOffline(false);
    }
    await page.getByText('Control cannot be reached').first().waitFor({ state: 'detached' });
  });

  asAdmin('Accounts shows a refusal at its field', async (page) => {
    await go(page, 'Accounts');
    await button(row(page, 'acme'), 'Scheduling').click();
    await refused(page, 'Execution cap', '99999999', /10000000/);
    await confirm(page, 'Cancel');
    await button(row(page, 'acme'), 'Edit').click();
    await refused(page, 'Calls a second', '0', /0\.001/);
    await field(page, 'Calls a second').fill('5');
    // This one is in a section that has to open to show it.
    await page.getByText('Timing').click();
    await field(page, 'Pacing guard').fill('1');
    await page.getByText('Timing').click();
    await button(page, 'Save').click();
    await seeFieldError(dialog(page), 'Pacing guard', /5000/);
    await confirm(page, 'Cancel');
  });

  asAdmin('Cards explains a bad search, and one that finds nothing', async (page) => {
    await page.goto('/cards?q=89-00');
    await see(page.getByRole('alert'), /letters and digits/);
    await page.getByRole('searchbox', { name: /^ICCID/ }).fill('8911');
    await page.keyboard.press('Enter');
    await see(page, 'No cards match');
  });

  asAdmin('Card says that there is no such card', async (page) => {
    await page.goto(`/cards/${iccid(999)}`);
    await see(page, `there is no card ${iccid(999)}`);
    assert.equal(await button(page, 'Stop').count(), 0);
  });

  asAdmin('Polling configs shows a refusal at its field, and takes the correction', async (page) => {
    await go(page, 'Polling configs');
    await button(row(page, 'Eager'), 'Edit').click();
    await refused(page, 'Usage interval', '999999', /31622400/);
    await field(page, 'Usage interval').fill('90');
    await page.keyboard.press('Enter');
    await see(row(page, 'Eager'), '1 h 30 min');
    await button(row(page, 'Eager'), 'Edit').and(page.locator(':focus')).waitFor();
  });

  asAdmin('Scenes shows a refusal at its field, and takes the correction', async (page) => {
    await go(page, 'Scenes');
    await button(page, 'Add scene').click();
    await dialog(page).getByRole('checkbox', { name: 'Usage' }).check();
    await refused(page, 'Name', 'Top Up', /lower-case/);
    await field(page, 'Name').fill('top_up');
    await confirm(page, 'Save');
    await site.simpoll.call('POST', '/v1/checks:request', { scene: 'top_up', iccids: [iccid(2)] });
    await see(row(page, 'top_up'), /^1$/);
  });

  asAdmin('Alerts says that there is no such alert', async (page) => {
    await page.goto('/alerts?alert=987654');
    await see(dialog(page), 'there is no alert 987654');
    await page.keyboard.press('Escape');
  });

  asAdmin('Settings refuses a value out of range, and a bad webhook', async (page) => {
    await go(page, 'Settings');
    await button(row(page, 'card_alert_threshold'), 'Edit').click();
    await refused(page, 'How many failures in a row open an alert for a card', '0', /"0" is not one/);
    await dialog(page).getByRole('textbox').fill('1');
    await confirm(page, 'Save');
    await see(row(page, 'card_alert_threshold'), 'default 5');
    await page.getByRole('tab', { name: 'Webhooks' }).click();
    await button(page, 'Add webhook').click();
    await refused(page, 'URL', 'not a url', /http/);
    await confirm(page, 'Cancel');
  });

  asAdmin('markup in a category and in a carrier’s error stays text', async (page) => {
    const carrier = createServer(async (request, response) => {
      const { iccids } = await json(request);
      response.end(
        JSON.stringify({ results: iccids.map((iccid) => ({ iccid, error: { code: 'odd', message: markup } })) }),
      );
    });
    await once(carrier.listen(0, '127.0.0.1').unref(), 'listening');
    await addAccount('odd', [{ iccid: iccid(200), category: markup }], {
      base_url: `http://127.0.0.1:${carrier.address().port}`,
    });
    const staysText = async (scope) => {
      await see(scope, markup);
      assert.equal(await page.locator('#injected').count(), 0);
    };
    await go(page, 'Alerts');
    await staysText(row(page, iccid(200)));
    await page
      .getByRole('link', { name: iccid(200) })
      .first()
      .click();
    await see(page, 'The carrier gives no value for: Status');
    await staysText(row(page, 'in a row'));
    await page.goto('/cards?account=odd');
    await staysText(row(page, iccid(200)));
    await site.simpoll.call('PATCH', '/v1/carrier-accounts/odd', { paused: true });
    carrier.close().closeAllConnections();
  });
}
