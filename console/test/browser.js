import assert from 'node:assert/strict';
import { chromium } from 'playwright-core';

/** Only a failing test waits this long. */
const patience = 60_000;

export function launch() {
  assert.ok(process.env.CHROMIUM, 'set CHROMIUM to what scripts/install-chromium prints');
  return chromium.launch({ executablePath: process.env.CHROMIUM, args: ['--disable-gpu', '--disable-quic'] });
}

/** A tab, and a list of what no page may do: crash, break its policy, or call another host. */
export async function openTab(browser, url, options) {
  const context = await browser.newContext({
    baseURL: url,
    locale: 'en-US',
    viewport: { width: 1280, height: 900 },
    reducedMotion: 'reduce',
    ...options,
  });
  context.setDefaultTimeout(patience);
  const page = await context.newPage();
  const offences = [];
  page.on('pageerror', (error) => offences.push(error.stack));
  page.on(
    'request',
    (request) => new URL(request.url()).origin === url || offences.push(`a request to ${request.url()}`),
  );
  await page.exposeFunction('reportViolation', (violation) => offences.push(violation));
  await page.addInitScript(() =>
    addEventListener('securitypolicyviolation', (event) =>
      window.reportViolation(`${event.violatedDirective} refused ${event.blockedURI}`),
    ),
  );
  return { page, offences };
}

export const button = (scope, name) => scope.getByRole('button', { name, exact: true });
export const field = (scope, label) => scope.getByLabel(label, { exact: true });
export const row = (page, hasText) => page.getByRole('row').filter({ hasText });
export const dialog = (page) => page.getByRole('dialog').last();
export const see = (scope, text) => scope.getByText(text).filter({ visible: true }).first().waitFor();
export const go = (page, name) => page.getByRole('navigation').getByRole('link', { name }).click();

export async function choose(scope, label, option) {
  const select = scope.getByRole('combobox', { name: label });
  await select.click();
  await select.page().locator('.ant-select-dropdown:visible').getByTitle(option, { exact: true }).click();
}

/** Presses a dialog's button, and waits for it to close. */
export async function confirm(page, name) {
  await button(dialog(page), name).click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}

/** Waits for a field to be marked invalid, with the error as its description. */
export async function seeFieldError(scope, label, error) {
  const input = field(scope, label).and(scope.locator('[aria-invalid=true]'));
  await see(
    input
      .page()
      .locator('.ant-form-item')
      .filter({ has: field(input.page(), label) }),
    error,
  );
  await input.waitFor();
}

export const chooseFile = (page, name, content) =>
  page.locator('input[type=file]').setInputFiles({ name, mimeType: 'text/csv', buffer: Buffer.from(content) });
