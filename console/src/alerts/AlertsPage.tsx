import { Flex } from 'antd';
import { alertKinds, alertStates, checkTypes } from '../i18n/enums';
import { words } from '../i18n/words';
import { useCan } from '../session/caller';
import { ExportButton } from '../ui/ExportButton';
import { AccountFilter, SelectFilter, TextFilter } from '../ui/Filter';
import { Page } from '../ui/Page';
import { useFilters } from '../ui/useFilters';
import { AlertDrawer } from './AlertDrawer';
import { AlertTable } from './AlertTable';
import { Summary } from './Summary';
import { t } from './words';

export default function AlertsPage() {
  const [filters, setFilters] = useFilters();
  const query = {
    account: filters.account,
    iccid: filters.iccid,
    state: alertStates.parse(filters.state),
    kind: alertKinds.parse(filters.kind),
    check: checkTypes.parse(filters.check),
  };
  const show = (alert?: string) => setFilters({ alert, page: filters.page });
  return (
    <Page
      title={words.alerts}
      about={t.about}
      actions={useCan()('ExportAlerts') && <ExportButton what="alerts" filter={query} />}
    >
      <Summary account={filters.account} />
      <Flex gap={8} wrap role="search">
        <TextFilter name="iccid" label="ICCID" style={{ width: 260 }} />
        <AccountFilter />
        <SelectFilter name="state" label={words.state} options={alertStates.options} />
        <SelectFilter name="kind" label={t.kind} options={alertKinds.options} />
        <SelectFilter name="check" label={words.check} options={checkTypes.options} />
      </Flex>
      <AlertTable key={JSON.stringify(query)} query={{ ...query, page_token: filters.page }} onShow={show} />
      {filters.alert && <AlertDrawer id={filters.alert} onClose={() => show()} />}
    </Page>
  );
}
