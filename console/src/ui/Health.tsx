import { Tag } from 'antd';
import type { Schema } from '../api/client';
import { accountCauses } from '../i18n/enums';
import { number } from '../i18n/format';
import { translate } from '../i18n/translate';
import { Meter } from './Meter';
import { AccountStateTag } from './tags';

const t = translate({ overloaded: ['Overloaded', '过载'] });

/** An account's state and, unless it is healthy, why. */
export function Health({ stats }: { stats?: Schema['AccountStats'] }) {
  if (!stats) return '—';
  const { state, cause, cards, loaded_cards } = stats;
  return (
    <div style={{ maxWidth: 320 }}>
      <span className="tags">
        <AccountStateTag value={state} />
        {(stats.capacity?.load ?? 0) > 1 && <Tag color="orange">{t.overloaded}</Tag>}
      </span>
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
