import { Button, Flex, Typography } from 'antd';
import { useState } from 'react';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { BulkDialog, type BulkKind } from './BulkDialog';
import type { CardQuery } from './cardQuery';

const t = translate({
  selected: (count: number) => [`${count} selected`, `已选 ${count} 张`],
  clear: ['Clear', '清除'],
  matching: ['Applies to all cards that match, unless you select some.', '未勾选时，作用于全部符合条件的卡。'],
  everything: ['Select cards or set a filter to stop or resume them.', '勾选或筛选后可批量停复机。'],
});

export function BulkActions({
  selected,
  query,
  onClear,
}: {
  selected: string[];
  query: CardQuery;
  onClear: () => void;
}) {
  const [kind, setKind] = useState<BulkKind>();
  const wholeFleet = selected.length === 0 && !Object.values(query).some(Boolean);
  const hint = wholeFleet ? t.everything : t.matching;
  return (
    <Flex gap={8} align="center" wrap>
      <Button onClick={() => setKind('check')}>{words.checkNow}</Button>
      <Button danger disabled={wholeFleet} onClick={() => setKind('stop')}>
        {words.stop}
      </Button>
      <Button disabled={wholeFleet} onClick={() => setKind('resume')}>
        {words.resume}
      </Button>
      <Typography.Text type="secondary">{selected.length > 0 ? t.selected(selected.length) : hint}</Typography.Text>
      {selected.length > 0 && (
        <Button type="link" size="small" onClick={onClear}>
          {t.clear}
        </Button>
      )}
      {kind && <BulkDialog kind={kind} selected={selected} query={query} onClose={() => setKind(undefined)} />}
    </Flex>
  );
}
