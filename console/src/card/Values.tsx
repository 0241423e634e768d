import type { Card, Schema } from '../api/client';
import { checkTypes } from '../i18n/enums';
import { bytes, dotted, localTime } from '../i18n/format';
import { translate } from '../i18n/translate';
import { describeValue } from '../i18n/values';
import { words } from '../i18n/words';
import { Tile } from '../ui/Tile';
import { Time } from '../ui/Time';

const t = translate({
  read: ['Read', '读取于'],
  autoStopped: ['stopped at its usage limit', '因流量达到上限而自动停机'],
  limit: (limit: string) => [`limit ${limit}`, `上限 ${limit}`],
  asOf: (time: string) => [`carrier’s figure of ${time}`, `运营商数据截至 ${time}`],
  expires: (time: string) => [`expires ${time}`, `${time} 到期`],
});

export function Values({ card, checks }: { card: Card; checks?: Schema['PollingState.Check'][] }) {
  const plan = card.package;
  const values: { check: Schema['CheckType']; stored?: string; notes: Parameters<typeof dotted> }[] = [
    { check: 'CHECK_TYPE_CARD_STATUS', stored: card.status_read_at, notes: [card.auto_stopped && t.autoStopped] },
    {
      check: 'CHECK_TYPE_CARDDATA',
      stored: card.usage_read_at,
      notes: [
        Number(card.usage_limit_bytes) > 0 && t.limit(bytes(card.usage_limit_bytes)),
        card.usage_as_of && t.asOf(localTime(card.usage_as_of)),
      ],
    },
    { check: 'CHECK_TYPE_REALNAME', stored: card.realname_read_at, notes: [] },
    {
      check: 'CHECK_TYPE_PACKAGE',
      stored: card.package_read_at,
      notes: [plan?.remaining_bytes && plan.name, plan?.expires_at && t.expires(localTime(plan.expires_at))],
    },
  ];
  return (
    <div className="columns tiles">
      {values.map(({ check, stored, notes }) => {
        // A read that changed nothing reaches the stored card only at the next checkpoint.
        const readAt = checks?.find((live) => live.check === check)?.last_success_at ?? stored;
        return (
          <Tile
            key={check}
            title={checkTypes.name(check)}
            detail={
              <>
                {readAt && (
                  <div>
                    {t.read} <Time at={readAt} />
                  </div>
                )}
                {dotted(...notes)}
              </>
            }
          >
            {describeValue(check, card) ?? words.notRead}
          </Tile>
        );
      })}
    </div>
  );
}
