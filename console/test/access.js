import assert from 'node:assert/strict';
import { button, confirm, dialog, field, go, row, see, seeFieldError } from './browser.js';
import { asAdmin, asVisitor, iccid, site } from './site.js';

const changes =
  /^(Add|Import|Edit|Delete|Test|Scheduling|Pause|Resume|Stop|Check now|Handle|Reset|Switch to|Withdraw|Cancel the rest)/;

/** Visits every page, and gives the changes that each offers. */
async function changesOffered(page) {
  const offered = {};
  const pages = {
    Overview: 'acme',
    Accounts: 'acme',
    'Polling configs': 'Eager',
    Scenes: 'top_up',
    Alerts: iccid(200),
    Settings: 'step_order',
    Cards: iccid(1),
  };
  const look = async (name, content) => {
    await page.getByRole('heading', { name, exact: true }).waitFor();
    await row(page, content).first().waitFor();
    offered[name] = await page.getByRole('button', { name: changes }).or(page.getByRole('switch')).count();
  };
  for (const [name, content] of Object.entries(pages)) {
    await go(page, name);
    await look(name, content);
  }
  await page.getByRole('link', { name: iccid(1) }).click();
  await look(iccid(1), 'Eager');
  return Object.keys(offered).filter((name) => offered[name] > 0);
}

export function access() {
  let viewerToken;

  asAdmin('an admin is offered changes, and makes a token that the audit log shows', async (page) => {
    assert.deepEqual(await changesOffered(page), [
      'Accounts',
      'Polling configs',
      'Scenes',
      'Alerts',
      'Settings',
      'Cards',
      iccid(1),
    ]);
    await go(page, 'Settings');
    await page.getByRole('tab', { name: 'Tokens' }).click();
    await button(page, 'Add token').click();
    await field(page, 'Name').fill('wallboard');
    await confirm(page, 'Save');
    viewerToken = await page.getByRole('alert').locator('code').innerText();
    await page.getByRole('tab', { name: 'Audit log' }).click();
    await see(row(page, 'CreateToken'), 'admin');
  });

  asVisitor('a viewer signs in by keyboard, is offered no change, and is signed out when revoked', async (page) => {
    await page.goto('/settings/tokens');
    await field(page, 'API token').fill('wrong');
    await page.keyboard.press('Enter');
    await seeFieldError(page, 'API token', 'The token is wrong');
    await field(page, 'API token').fill(viewerToken.trim());
    await page.keyboard.press('Enter');
    await row(page, 'step_order').waitFor();
    assert.deepEqual(await page.getByRole('tab').allInnerTexts(), ['System configs']);
    assert.deepEqual(await changesOffered(page), []);

    const admin = site.admin.page;
    await admin.getByRole('tab', { name: 'Tokens' }).click();
    await button(row(admin, 'wallboard'), 'Revoke').click();
    await confirm(admin, 'Revoke');
    await see(page, 'The token is wrong, expired or revoked.');
  });

  asVisitor(
    'a Chinese browser gets Chinese, its own time zone and theme, and can switch',
    async (page) => {
      await page.goto(`/settings/audit#token=${site.simpoll.token}`);
      const { entries } = await site.simpoll.call('GET', '/v1/audit-log?method=CreateToken');
      const inShanghai = new Date(Date.parse(entries[0].at) + 8 * 3600_000).toISOString().slice(11, 19);
      await see(row(page, 'CreateToken'), inShanghai);
      assert.equal(await button(page, '深色主题').getAttribute('aria-pressed'), 'true');
      await page.getByRole('tab', { name: '系统配置' }).click();
      await row(page, 'step_order').waitFor();
      for (const text of await row(page, 'polling.').allInnerTexts())
        assert.match(text, /^\s*\p{Script=Han}/u, 'a system config has no translation');
      await button(page, 'English').click();
      await see(page, 'System configs');
    },
    { locale: 'zh-CN', timezoneId: 'Asia/Shanghai', colorScheme: 'dark' },
  );

  asAdmin('the mode switches only after a confirmation', async (page) => {
    const mode = async () => (await site.simpoll.call('GET', '/v1/system-configs/polling.scheduler.mode')).value;
    await go(page, 'Settings');
    await button(page, 'Switch to legacy').click();
    await see(dialog(page), 'fails its pending stops and resumes');
    assert.equal(await mode(), 'carrier');
    await confirm(page, 'Switch to legacy');
    await see(page, 'simpoll polls nothing');
    assert.equal(await mode(), 'legacy');
  });
}
