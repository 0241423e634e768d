import { UploadOutlined } from '@ant-design/icons';
import { useQuery } from '@tanstack/react-query';
import { Alert, Button } from 'antd';
import { api, unwrap } from '../api/client';
import { number } from '../i18n/format';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { useCan } from '../session/caller';
import { ExportButton } from '../ui/ExportButton';
import { Loaded } from '../ui/Loaded';
import { Page } from '../ui/Page';
import { Pager, pageSize } from '../ui/Pager';
import { useFilters } from '../ui/useFilters';
import { CardFilters } from './CardFilters';
import { cardQuery, longestList, type CardQuery } from './cardQuery';
import { CardTable } from './CardTable';
import { ImportDialog } from './ImportDialog';
import { Jobs } from './Jobs';

const t = translate({
  empty: ['No cards match', '没有符合条件的卡'],
  notYet: ['None so far. The next page searches on.', '暂未找到，翻到下一页继续查找。'],
  tooLong: (most: string) => [`A pasted list takes up to ${most} ICCIDs.`, `一次最多粘贴 ${most} 个 ICCID。`],
  missing: (missing: number, all: number) => [
    `${missing} of the ${all} ICCIDs match no card here.`,
    `${all} 个 ICCID 中有 ${missing} 个未找到。`,
  ],
});

export default function CardsPage() {
  const [filters, setFilters] = useFilters();
  const can = useCan();
  const query = cardQuery(filters);
  return (
    <Page
      title={words.cards}
      actions={
        <>
          {can('ExportCards') && <ExportButton what="cards" filter={query} />}
          {can('ImportCards') && (
            <Button type="primary" icon={<UploadOutlined aria-hidden />} onClick={() => setFilters({ import: '1' })}>
              {words.importCards}
            </Button>
          )}
        </>
      }
    >
      <CardFilters />
      {can('ListJobs') && <Jobs />}
      {(query.iccids?.length ?? 0) > longestList ? (
        <Alert type="error" showIcon title={t.tooLong(number(longestList))} />
      ) : (
        <Results key={JSON.stringify(query)} query={query} page={filters.page} />
      )}
      {filters.import && <ImportDialog account={filters.account} onClose={() => setFilters({ import: '' })} />}
    </Page>
  );
}

function Results({ query, page }: { query: CardQuery; page?: string }) {
  // A pasted list is read whole, to say how much of it is missing.
  const listed = query.iccids?.length;
  const found = useQuery({
    queryKey: ['cards', query, page],
    queryFn: () =>
      unwrap(
        api.GET('/v1/iot-cards', { params: { query: { ...query, page_size: listed ?? pageSize, page_token: page } } }),
      ),
    placeholderData: (previous) => previous,
  });
  return (
    <Loaded query={found}>
      {({ cards = [], next_page_token }) => (
        <>
          {listed && cards.length < listed && (
            <Alert type="warning" showIcon title={t.missing(listed - cards.length, listed)} />
          )}
          <CardTable
            cards={cards}
            query={query}
            loading={found.isPlaceholderData}
            empty={next_page_token ? t.notYet : t.empty}
          />
          <Pager next={next_page_token} />
        </>
      )}
    </Loaded>
  );
}
