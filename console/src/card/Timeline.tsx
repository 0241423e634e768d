import { useQuery } from '@tanstack/react-query';
import { Card, Empty, Timeline as Line } from 'antd';
import { api, unwrap, type Schema } from '../api/client';
import { checkTypes, commandActions, eventTypes } from '../i18n/enums';
import { dotted, localTime } from '../i18n/format';
import { translate } from '../i18n/translate';
import { describeValue } from '../i18n/values';
import { Detailed } from '../ui/Detailed';
import { Loaded } from '../ui/Loaded';
import { RowAction } from '../ui/RowAction';
import { CommandStateTag } from '../ui/tags';
import { useEvents } from './useEvents';

const t = translate({
  title: ['Timeline', '时间线'],
  empty: ['Nothing has happened yet', '暂无记录'],
  automatic: ['automatic', '自动'],
  withdraw: ['Withdraw', '撤回'],
  firstRead: (what: string) => [`${what} first read`, `首次读取${what}`],
});

// Usage has its chart, and a command its own entry. Packages change often enough to crowd out the rest.
const readApart: Schema['EventType'][] = [
  'EVENT_TYPE_USAGE_CHANGED',
  'EVENT_TYPE_COMMAND_FINISHED',
  'EVENT_TYPE_PACKAGE_CHANGED',
];
const shownTypes = eventTypes.options.map(({ value }) => value).filter((type) => !readApart.includes(type));

const checkOf: Partial<Record<Schema['EventType'], Schema['CheckType']>> = {
  EVENT_TYPE_STATUS_CHANGED: 'CHECK_TYPE_CARD_STATUS',
  EVENT_TYPE_DRIFT_DETECTED: 'CHECK_TYPE_CARD_STATUS',
  EVENT_TYPE_REALNAME_CHANGED: 'CHECK_TYPE_REALNAME',
  EVENT_TYPE_PACKAGE_CHANGED: 'CHECK_TYPE_PACKAGE',
  EVENT_TYPE_USAGE_WARNING: 'CHECK_TYPE_CARDDATA',
  EVENT_TYPE_USAGE_LIMIT_REACHED: 'CHECK_TYPE_CARDDATA',
};

const troubles: Schema['EventType'][] = [
  'EVENT_TYPE_ALERT_OPENED',
  'EVENT_TYPE_DRIFT_DETECTED',
  'EVENT_TYPE_USAGE_LIMIT_REACHED',
];

/** What is left of a package falls with every use, which is no news. */
const isNewPackage = ({ old, new: fresh }: Schema['Event']) =>
  !old?.package ||
  (['name', 'total_bytes', 'expires_at'] as const).some((part) => old.package?.[part] !== fresh?.package?.[part]);

function eventEntry({ id = '', type = 'EVENT_TYPE_UNSPECIFIED', occurred_at = '', alert, ...event }: Schema['Event']) {
  const check = checkOf[type];
  const change = [event.old, event.new]
    .map((values) => describeValue(check, values))
    .filter(Boolean)
    .join(' → ');
  const name = event.first_read ? t.firstRead(checkTypes.name(check)) : eventTypes.name(type);
  return {
    key: id,
    at: occurred_at,
    color: troubles.includes(type) ? 'red' : 'gray',
    content: (
      <Detailed detail={dotted(localTime(occurred_at), alert?.last_error)}>
        {dotted(name, alert ? checkTypes.name(alert.check) : change)}
      </Detailed>
    ),
  };
}

function commandEntry({ id = '', created_at = '', action, state, automatic, reason, error }: Schema['Command']) {
  return {
    key: id,
    at: created_at,
    color: 'blue',
    content: (
      <Detailed detail={dotted(localTime(created_at), automatic && t.automatic, reason, error)}>
        {commandActions.name(action)} <CommandStateTag value={state} />
        {state === 'COMMAND_STATE_PENDING' && (
          <RowAction
            method="CancelCommand"
            label={t.withdraw}
            run={() => unwrap(api.POST('/v1/commands/{id}:cancel', { params: { path: { id } }, body: {} }))}
          />
        )}
      </Detailed>
    ),
  };
}

export function Timeline({ iccid }: { iccid: string }) {
  const events = useEvents(iccid, shownTypes, 50);
  const packages = useEvents(iccid, ['EVENT_TYPE_PACKAGE_CHANGED'], 200).data?.filter(isNewPackage) ?? [];
  const commands = useQuery({
    queryKey: ['commands', iccid],
    queryFn: () => unwrap(api.GET('/v1/commands', { params: { query: { iccid, page_size: 50 } } })),
  });
  return (
    <Card size="small" title={t.title} styles={{ body: { height: 244, overflowY: 'auto' } }}>
      <Loaded query={events}>
        {(events) => (
          <Loaded query={commands}>
            {({ commands = [] }) => {
              const entries = [...[...events, ...packages].map(eventEntry), ...commands.map(commandEntry)].sort(
                (a, b) => Date.parse(b.at) - Date.parse(a.at),
              );
              return entries.length > 0 ? (
                <Line items={entries.map(({ key, color, content }) => ({ key, color, content }))} />
              ) : (
                <Empty image={Empty.PRESENTED_IMAGE_SIMPLE} description={t.empty} />
              );
            }}
          </Loaded>
        )}
      </Loaded>
    </Card>
  );
}
