import { after, before, describe } from 'node:test';
import { access } from './access.js';
import { cards } from './cards.js';
import { failures } from './failures.js';
import { journey } from './journey.js';
import { setUp, tearDown } from './site.js';

describe('the console', () => {
  before(setUp);
  after(tearDown);
  // The journey starts from an empty installation, so it goes first.
  describe('an operator’s first day', journey);
  describe('finding and changing cards', cards);
  describe('failures', failures);
  describe('access', access);
});
