import type { Schema } from '../api/client';
import { accountCauses } from '../i18n/enums';
import { number } from '../i18n/format';
import { Meter } from './Meter';
import { AccountStateTag } from './tags';

/** An account's state and, unless it is healthy, why. */
export function Health({ stats }: { stats?: Schema['AccountStats'] }) {
  if (!stats) return '—';
  const { state, cause, cards, loaded_cards } = stats;
  return (
    <div style={{ maxWidth: 320 }}>
      <AccountStateTag value={state} />
      {state !== 'ACCOUNT_STATE_HEALTHY' && (
        <div className="detail" title={cause}>
          {accountCauses.name(state)}
        </div>
      )}
      {state === 'ACCOUNT_STATE_LOADING' && (
        <Meter label={`${number(loaded_cards)} / ${number(cards)}`} share={Number(loaded_cards) / Number(cards) || 0} />
      )}
    </div>
  );
}
