import { Switch } from 'antd';
import { words } from '../i18n/words';
import { useCan, type Method } from '../session/caller';
import { useAction } from './useAction';

interface Props {
  method: Method;
  name?: string;
  disabled?: boolean;
  update: (body: { disabled: boolean }) => Promise<unknown>;
}

/** Turns a row on and off. Those who may not see its state as text. */
export function EnabledSwitch({ method, name = '', disabled, update }: Props) {
  const change = useAction(update);
  if (!useCan()(method)) return disabled ? words.disabled : words.enabled;
  return (
    <Switch
      size="small"
      aria-label={`${words.enabled}: ${name}`}
      checked={!disabled}
      loading={change.isPending}
      onChange={(enabled) => change.mutate({ disabled: !enabled })}
    />
  );
}
