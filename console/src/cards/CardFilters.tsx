import { Flex } from 'antd';
import { cardStatuses, checkTypes } from '../i18n/enums';
import { duration } from '../i18n/format';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { AccountFilter, SelectFilter, TextFilter } from '../ui/Filter';
import { useFilters } from '../ui/useFilters';

const t = translate({
  search: ['ICCID, MSISDN, or a pasted list of ICCIDs', 'ICCID、MSISDN，或粘贴多个 ICCID'],
  stale: ['Stale for', '未更新时长'],
  over: (span: string) => [`Stale over ${span}`, `超过 ${span}未更新`],
  value: ['Stale value: status', '未更新项：卡状态'],
});

const staleOptions = [60, 600, 3600, 6 * 3600, 86400, 7 * 86400].map((seconds) => ({
  value: String(seconds),
  label: t.over(duration(seconds)),
}));
const valueOptions = checkTypes.options.filter(({ value }) => value !== 'CHECK_TYPE_PROTECT');

export function CardFilters() {
  const [{ stale }] = useFilters();
  return (
    <Flex gap={8} wrap role="search">
      <TextFilter name="q" label={t.search} style={{ flex: 1, minWidth: 300, maxWidth: 560 }} />
      <AccountFilter />
      <SelectFilter name="status" label={words.status} options={cardStatuses.options} />
      <TextFilter name="category" label={words.category} />
      <SelectFilter name="stale" label={t.stale} options={staleOptions} />
      {stale && <SelectFilter name="check" label={t.value} options={valueOptions} />}
    </Flex>
  );
}
