import type { Schema } from '../api/client';
import { cardStatuses } from './enums';
import { bytes } from './format';
import { translate } from './translate';
import { words } from './words';

const t = translate({ left: (amount: string) => [`${amount} left`, `剩余 ${amount}`] });

/** Words the value that a check reads, if there is one. */
export function describeValue(
  check: Schema['CheckType'] | undefined,
  { status, used_bytes, realname, package: plan }: Schema['CardValues'] = {},
) {
  switch (check) {
    case 'CHECK_TYPE_CARDDATA':
      return used_bytes && bytes(used_bytes);
    case 'CHECK_TYPE_REALNAME':
      return realname === undefined ? undefined : realname ? words.verified : words.unverified;
    case 'CHECK_TYPE_PACKAGE':
      return (
        plan &&
        (plan.remaining_bytes
          ? t.left(bytes(plan.remaining_bytes))
          : plan.name || (plan.total_bytes ? bytes(plan.total_bytes) : words.none))
      );
    default:
      return status && cardStatuses.name(status);
  }
}
