import { Button, Flex } from 'antd';
import { useState } from 'react';
import { translate } from '../i18n/translate';
import { useFilters } from './useFilters';

const t = translate({ first: ['First page', '首页'], previous: ['Previous', '上一页'], next: ['Next', '下一页'] });

export const pageSize = 20;

/** Pages by the API's tokens, which lead only forward. The way back is remembered here. */
export function Pager({ next }: { next?: string }) {
  const [{ page }, setFilters] = useFilters();
  const [cameFrom, setCameFrom] = useState(new Map<string | undefined, string | undefined>());
  if (!page && !next) return null;
  const forward = () => {
    setCameFrom(new Map(cameFrom).set(next, page));
    setFilters({ page: next });
  };
  return (
    <Flex justify="end" gap={8}>
      <Button disabled={!page} onClick={() => setFilters({})}>
        {t.first}
      </Button>
      <Button disabled={!cameFrom.has(page)} onClick={() => setFilters({ page: cameFrom.get(page) })}>
        {t.previous}
      </Button>
      <Button disabled={!next} onClick={forward}>
        {t.next}
      </Button>
    </Flex>
  );
}
