import { useMutation } from '@tanstack/react-query';
import { Alert, Button, Flex, Input, Typography } from 'antd';
import { useState, type SyntheticEvent } from 'react';
import { api, unwrap, type Schema } from '../api/client';
import { checkTypes, faults } from '../i18n/enums';
import { number } from '../i18n/format';
import { translate } from '../i18n/translate';
import { describeValue } from '../i18n/values';
import { DataTable } from '../ui/DataTable';
import { Detailed } from '../ui/Detailed';
import { ErrorNotice } from '../ui/ErrorNotice';

const t = translate({
  about: [
    'Reads one of the account’s cards from the carrier, and stores nothing. The card need not be imported.',
    '从运营商读取该账户的一张卡，不保存任何数据。此卡无需先导入。',
  ],
  msisdn: ['MSISDN (optional)', 'MSISDN（选填）'],
  run: ['Run test', '开始测试'],
  passed: ['The carrier answered every read.', '运营商应答了全部读取。'],
  failed: ['Some reads failed.', '部分读取失败。'],
});

/** `account` gives the fields to try, or fails if its form has shown that they are incomplete. */
export function AccountTest({ account }: { account: () => Promise<Schema['CarrierAccount']> }) {
  const [iccid, setIccid] = useState('');
  const [msisdn, setMsisdn] = useState('');
  const test = useMutation({
    mutationFn: ({ id = '', ...fields }: Schema['CarrierAccount']) =>
      unwrap(
        api.POST('/v1/carrier-accounts/{account.id}:test', {
          params: { path: { 'account.id': id } },
          body: { account: fields, iccid: iccid.trim(), msisdn: msisdn.trim() },
        }),
      ),
  });
  const run = (event: SyntheticEvent) => {
    event.preventDefault(); // Enter would also save the form around this.
    account().then(test.mutate, test.reset);
  };
  return (
    <div className="stack">
      <Typography.Text type="secondary">{t.about}</Typography.Text>
      <Flex gap={8}>
        <Input
          aria-label="ICCID"
          placeholder="ICCID"
          value={iccid}
          onChange={(event) => setIccid(event.target.value)}
          onPressEnter={run}
        />
        <Input
          aria-label={t.msisdn}
          placeholder={t.msisdn}
          value={msisdn}
          onChange={(event) => setMsisdn(event.target.value)}
          onPressEnter={run}
        />
        <Button disabled={!iccid} loading={test.isPending} onClick={run}>
          {t.run}
        </Button>
      </Flex>
      <ErrorNotice error={test.error} />
      {test.data && (
        <>
          <Alert showIcon type={test.data.ok ? 'success' : 'error'} title={test.data.ok ? t.passed : t.failed} />
          <DataTable
            size="small"
            showHeader={false}
            rowKey="check"
            dataSource={test.data.reads}
            columns={[
              { className: 'nowrap', render: (_, read) => checkTypes.name(read.check) },
              {
                render: (_, read) =>
                  read.values ? (
                    describeValue(read.check, read.values)
                  ) : (
                    <Detailed detail={read.error}>{faults.name(read.fault)}</Detailed>
                  ),
              },
              {
                align: 'right',
                className: 'nowrap',
                render: (_, { elapsed_seconds = 0 }) => `${number(elapsed_seconds * 1000, 0)} ms`,
              },
            ]}
          />
        </>
      )}
    </div>
  );
}
