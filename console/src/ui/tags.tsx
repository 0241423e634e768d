import { Tag } from 'antd';
import type { Schema } from '../api/client';
import { accountStates, alertStates, cardStatuses, checkTypes, commandStates } from '../i18n/enums';
import { words } from '../i18n/words';

type State = Schema['AccountState' | 'AlertState' | 'CardStatus' | 'CommandState'];

const colours: Partial<Record<State, string>> = {
  ACCOUNT_STATE_HEALTHY: 'success',
  ACCOUNT_STATE_LOADING: 'processing',
  ACCOUNT_STATE_THROTTLED: 'orange',
  ACCOUNT_STATE_QUOTA_SPENT: 'orange',
  ACCOUNT_STATE_CREDENTIALS_REFUSED: 'red',
  ACCOUNT_STATE_BREAKER_OPEN: 'red',
  ACCOUNT_STATE_STALLED: 'red',
  ALERT_STATE_OPEN: 'red',
  ALERT_STATE_HANDLED: 'orange',
  ALERT_STATE_RECOVERED: 'success',
  CARD_STATUS_ACTIVE: 'success',
  CARD_STATUS_SUSPENDED: 'orange',
  CARD_STATUS_TEST_READY: 'processing',
  COMMAND_STATE_PENDING: 'processing',
  COMMAND_STATE_SENT: 'processing',
  COMMAND_STATE_CONFIRMED: 'success',
  COMMAND_STATE_FAILED: 'red',
};

function tagFor<Value extends State>(name: (value?: Value) => string) {
  return function StateTag({ value }: { value?: Value }) {
    return <Tag color={value && colours[value]}>{name(value)}</Tag>;
  };
}

export const AccountStateTag = tagFor(accountStates.name);
export const AlertStateTag = tagFor(alertStates.name);
export const CommandStateTag = tagFor(commandStates.name);
export const CardStatusTag = tagFor((status?: Schema['CardStatus']) =>
  status ? cardStatuses.name(status) : words.notRead,
);

export function CheckTags({ checks = [] }: { checks?: Schema['CheckType'][] }) {
  return (
    <span className="tags">
      {checks.map((check) => (
        <Tag key={check}>{checkTypes.name(check)}</Tag>
      ))}
    </span>
  );
}
