import { useStats } from '../api/queries';
import { sum } from '../i18n/format';
import { words } from '../i18n/words';
import { Loaded } from '../ui/Loaded';
import { Page } from '../ui/Page';
import { useFilters } from '../ui/useFilters';
import { AccountDetail } from './AccountDetail';
import { AccountTable } from './AccountTable';
import { FirstSteps } from './FirstSteps';
import { Totals } from './Totals';

export default function OverviewPage() {
  const [filters] = useFilters();
  return (
    <Page title={words.overview}>
      <Loaded query={useStats()}>
        {(stats) => {
          const { accounts = [] } = stats;
          const shown = accounts.find(({ account }) => account === filters.account) ?? accounts[0];
          return (
            <>
              {sum(accounts.map((account) => account.cards)) === 0 && <FirstSteps account={shown?.account} />}
              <Totals stats={stats} />
              {shown && (
                <>
                  <AccountTable accounts={accounts} shown={shown.account} />
                  <AccountDetail stats={shown} />
                </>
              )}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
