// node console.js ADDRESS TOKEN: an operator's session, against the worker that console_test.c has started.
// CHROMIUM names the browser, if `chromium` is not on the path.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { chromium } from 'playwright-core';

const [address, token] = process.argv.slice(2);
const executablePath = process.env.CHROMIUM ?? process.env.PATH.split(':').map((folder) => `${folder}/chromium`).find(existsSync);
const browser = await chromium.launch({
  executablePath,
  args: ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking', '--disable-component-update', '--disable-sync'],
});
const page = await browser.newPage({ locale: 'en-US' });
const mishaps = [];

page.setDefaultTimeout(90_000);
page.on('pageerror', (error) => mishaps.push(error.message));
page.on('dialog', (dialog) => mishaps.push(`a script ran: ${dialog.message()}`) && dialog.dismiss());
page.on('console', (message) => {
  if (message.type() === 'error' && !/status of 40[01]/.test(message.text())) mishaps.push(message.text());
});
page.on('request', (request) => request.url().includes(address) || mishaps.push(request.url()));

const see = (text, within = page) => within.getByText(text).first().waitFor();
const seeStatus = (text) => see(text, page.getByRole('status'));
const press = (role, name, within = page) => within.getByRole(role, { name }).first().press('Enter');
const dialog = page.getByRole('dialog');

async function act(verb) {
  await press('button', verb);
  await press('button', verb, dialog);
  await dialog.waitFor({ state: 'detached' });
}

async function signIn() {
  await page.goto(address);
  await page.getByLabel('Token').fill('wrong');
  await page.keyboard.press('Enter');
  await see('That is not this worker’s token.');
  await page.getByLabel('Token').fill(token);
  await page.keyboard.press('Enter');
  await see('Nothing has run yet.');
}

async function launch() {
  await press('link', 'Jobs');
  await see('<i>Rows</i> & more');
  await see('0 0 12 29 2 *');
  await page.locator('time[datetime*="-02-29T12:00:00"]').waitFor();
  await press('button', 'Launch load');
  await page.keyboard.type('missing.csv\n');
  await see('missing.csv', dialog.getByRole('alert'));
  await dialog.getByLabel('file').fill('rows.csv');
  await page.keyboard.press('Enter');
  await seeStatus('STARTED');
}

async function watch() {
  await page.getByRole('button', { name: 'Stop' }).focus();
  await see('1–20 of 21');
  await page.locator('.bar.busy', { hasText: 'rows:partition0' }).waitFor();
  await page.waitForResponse(/executions\/1$/);
  await page.waitForResponse(/executions\/1$/);
  const done = Number(await page.getByRole('progressbar', { name: 'Progress of rows', exact: true }).first().getAttribute('value'));
  assert.ok(done > 0.4 && done < 1, `progress is ${done}`);
  assert.equal(await page.locator(':focus').textContent(), 'Stop…', 'live updates keep the focus');

  await press('link', 'Workers');
  await see('rows:partition0');
  await press('link', 'load #1');
}

async function stopAndRestart() {
  await act('Stop');
  await seeStatus('STOPPED');
  await act('Restart');
  await seeStatus('COMPLETED WITH SKIPS');
  assert.equal(await page.title(), 'load #2 · Tranche');
  assert.deepEqual((await page.locator('.figures dd').allTextContents()).slice(0, 4), ['121', '100', '0', '21']);
}

async function readRejects() {
  const rejects = page.getByRole('region', { name: 'Rejects' });
  assert.equal(await rejects.locator('pre').first().textContent(), '<img src=x onerror=alert(1)>,<b>bold</b>');
  assert.equal(await rejects.locator('img, b').count(), 0);
  await press('link', 'Next', rejects);
  await see('21–21 of 21');

  const [download] = await Promise.all([page.waitForEvent('download'), press('button', 'Download CSV')]);
  assert.equal(download.suggestedFilename(), 'rejects-2.csv');
  assert.equal(readFileSync(await download.path(), 'utf8').match(/<b>bold<\/b>/g).length, 21);
}

async function failAndAbandon() {
  await press('link', 'Jobs');
  await act('Launch');
  await see('division by zero');
  await act('Abandon');
  await seeStatus('ABANDONED');
}

async function filter() {
  await press('link', 'Executions');
  await page.getByLabel('Status').selectOption('STOPPED');
  await page.getByRole('link', { name: '#3' }).waitFor({ state: 'detached' });
  assert.deepEqual(await page.locator('tbody td:first-child').allTextContents(), ['#1']);
}

try {
  for (const step of [signIn, launch, watch, stopAndRestart, readRejects, failAndAbandon, filter]) await step();
  assert.deepEqual(mishaps, []);
} catch (error) {
  console.error(mishaps, await page.locator('body').innerText());
  throw error;
} finally {
  await browser.close();
}
