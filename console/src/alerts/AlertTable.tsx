import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Button } from 'antd';
import { useState } from 'react';
import { api, unwrap, type QueryOf, type Schema } from '../api/client';
import { alertKinds, checkTypes } from '../i18n/enums';
import { words } from '../i18n/words';
import { useCan } from '../session/caller';
import { DataTable } from '../ui/DataTable';
import { Detailed } from '../ui/Detailed';
import { CardLink } from '../ui/links';
import { Loaded } from '../ui/Loaded';
import { Pager, pageSize } from '../ui/Pager';
import { RowButton } from '../ui/RowAction';
import { AlertStateTag } from '../ui/tags';
import { Time } from '../ui/Time';
import { HandleDialog } from './HandleDialog';
import { t } from './words';

export function AlertTable({ query, onShow }: { query: QueryOf<'ListAlerts'>; onShow: (id?: string) => void }) {
  const canHandle = useCan()('BatchHandleAlerts');
  const [selected, setSelected] = useState<string[]>([]);
  const [handling, setHandling] = useState<string[]>();
  const found = useQuery({
    queryKey: ['alerts', query],
    queryFn: () =>
      unwrap(api.GET('/v1/polling-failure-alerts', { params: { query: { ...query, page_size: pageSize } } })),
    placeholderData: keepPreviousData,
  });
  return (
    <Loaded query={found}>
      {({ alerts = [], next_page_token }) => {
        const open = alerts.filter(({ state }) => state === 'ALERT_STATE_OPEN').map(({ id }) => id);
        const picked = selected.filter((id) => open.includes(id));
        return (
          <>
            <DataTable<Schema['Alert']>
              size="small"
              rowKey="id"
              dataSource={alerts}
              empty={t.empty}
              loading={found.isPlaceholderData}
              rowSelection={
                canHandle
                  ? {
                      selectedRowKeys: picked,
                      onChange: (keys) => setSelected(keys.map(String)),
                      getCheckboxProps: ({ id = '' }) => ({ disabled: !open.includes(id), 'aria-label': t.alert(id) }),
                    }
                  : undefined
              }
              columns={[
                { title: words.state, render: (_, alert) => <AlertStateTag value={alert.state} /> },
                {
                  title: t.kind,
                  className: 'nowrap',
                  render: (_, alert) => (
                    <Detailed detail={alert.iccid && checkTypes.name(alert.check)}>
                      {alertKinds.name(alert.kind)}
                    </Detailed>
                  ),
                },
                {
                  title: 'ICCID',
                  render: (_, alert) => (
                    <Detailed detail={alert.account}>
                      {alert.iccid ? <CardLink iccid={alert.iccid} /> : t.wholeAccount}
                    </Detailed>
                  ),
                },
                { title: words.lastError, className: 'prose', dataIndex: 'last_error' },
                { title: t.opened, render: (_, alert) => <Time at={alert.opened_at} /> },
                {
                  title: picked.length > 0 && (
                    <Button type="primary" size="small" onClick={() => setHandling(picked)}>
                      {t.handleSelected(picked.length)}
                    </Button>
                  ),
                  align: 'right',
                  className: 'nowrap',
                  width: 160,
                  render: (_, { id = '' }) => (
                    <>
                      {open.includes(id) && (
                        <RowButton method="BatchHandleAlerts" onClick={() => setHandling([id])}>
                          {t.handle}
                        </RowButton>
                      )}
                      <RowButton method="GetAlert" onClick={() => onShow(id)}>
                        {t.details}
                      </RowButton>
                    </>
                  ),
                },
              ]}
            />
            <Pager next={next_page_token} />
            {handling && <HandleDialog ids={handling} onClose={() => setHandling(undefined)} />}
          </>
        );
      }}
    </Loaded>
  );
}
