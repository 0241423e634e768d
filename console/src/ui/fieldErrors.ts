import type { FormInstance } from 'antd';
import { ApiError } from '../api/errors';

/** `credentials["api_key"]` and `credentials.api_key` are one field. An item of a list is the list's. */
const pathOf = (field = '') =>
  field
    .replace(/\[\d+\]/g, '')
    .split(/[.[\]"]+/)
    .filter(Boolean);

/** Shows the server's complaints at their fields, and says whether each of them found one. */
export function showAtFields(form: FormInstance, error: Error) {
  const violations = error instanceof ApiError ? error.violations : [];
  const mounted = new Set(form.getFieldsError().map(({ name }) => name.join('.')));
  const placed = violations
    .map(({ field, description = '' }) => ({ name: pathOf(field), errors: [description] }))
    .filter(({ name }) => mounted.has(name.join('.')));
  form.setFields(placed);
  if (placed[0]) form.scrollToField(placed[0].name, { focus: true, block: 'center' });
  return placed.length > 0 && placed.length === violations.length;
}

/** A field with no rules of its own would keep the server's complaint after it is edited. */
export function clearFieldErrors(form: FormInstance) {
  const rejected = form.getFieldsError().filter(({ errors }) => errors.length > 0);
  form.setFields(rejected.map(({ name }) => ({ name, errors: [] })));
}
