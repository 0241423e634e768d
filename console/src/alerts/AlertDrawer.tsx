import { useQuery } from '@tanstack/react-query';
import { Button, Descriptions, Drawer } from 'antd';
import { useState } from 'react';
import { api, unwrap, type Schema } from '../api/client';
import { alertKinds, checkTypes } from '../i18n/enums';
import { localTime } from '../i18n/format';
import { words } from '../i18n/words';
import { useCan } from '../session/caller';
import { AccountLink, CardLink } from '../ui/links';
import { Loaded } from '../ui/Loaded';
import { AlertStateTag } from '../ui/tags';
import { useReturnFocus } from '../ui/useReturnFocus';
import { HandleDialog } from './HandleDialog';
import { t } from './words';

const facts = (alert: Schema['Alert']) =>
  [
    { label: words.state, children: <AlertStateTag value={alert.state} /> },
    { label: t.kind, children: alertKinds.name(alert.kind) },
    { label: words.account, children: <AccountLink account={alert.account} /> },
    { label: 'ICCID', children: alert.iccid && <CardLink iccid={alert.iccid} /> },
    { label: words.check, children: alert.iccid && checkTypes.name(alert.check) },
    { label: t.failures, children: alert.consecutive_failures },
    { label: words.lastError, children: alert.last_error },
    { label: t.opened, children: localTime(alert.opened_at) },
    { label: t.handled, children: alert.handled_at && localTime(alert.handled_at) },
    { label: t.note, children: alert.note },
    { label: t.recovered, children: alert.recovered_at && localTime(alert.recovered_at) },
  ].filter((fact) => fact.children);

export function AlertDrawer({ id, onClose }: { id: string; onClose: () => void }) {
  const [handling, setHandling] = useState(false);
  useReturnFocus();
  const alert = useQuery({
    queryKey: ['alert', id],
    queryFn: () => unwrap(api.GET('/v1/polling-failure-alerts/{id}', { params: { path: { id } } })),
  });
  const canHandle = useCan()('BatchHandleAlerts') && alert.data?.state === 'ALERT_STATE_OPEN';
  return (
    <Drawer
      open
      size={560}
      title={t.alert(id)}
      onClose={onClose}
      extra={
        canHandle && (
          <Button type="primary" onClick={() => setHandling(true)}>
            {t.handle}
          </Button>
        )
      }
    >
      <Loaded query={alert}>
        {(alert) => (
          <Descriptions
            bordered
            size="small"
            column={1}
            classNames={{ label: 'nowrap', content: 'prose' }}
            items={facts(alert)}
          />
        )}
      </Loaded>
      {handling && <HandleDialog ids={[id]} onClose={() => setHandling(false)} />}
    </Drawer>
  );
}
