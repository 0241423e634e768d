import { Progress } from 'antd';
import { useState } from 'react';
import { useStats } from '../api/queries';
import { sum } from '../i18n/format';
import { translate } from '../i18n/translate';
import { Detailed } from '../ui/Detailed';

const t = translate({
  sending: ['Sending the file…', '正在上传…'],
  checking: ['Checking the rows…', '正在校验…'],
  storing: ['Storing the cards…', '正在写入…'],
});

/** `adding` is how many new cards are being stored. A dry run has none. */
export function ImportProgress({ sent, adding }: { sent: number; adding?: number }) {
  // REST reports nothing between the upload and the result, but the fleet grows as cards are stored.
  const fleet = sum(useStats().data?.accounts?.map((account) => account.cards));
  const [before] = useState(fleet);
  const stored = adding ? (fleet - before) / adding : 0;
  const share = sent < 1 ? sent : stored;
  const stage = adding === undefined ? t.checking : t.storing;
  return (
    <Detailed detail={sent < 1 ? t.sending : stage}>
      <Progress
        status="active"
        percent={share > 0 ? Math.floor(share * 100) : 100}
        showInfo={share > 0}
        strokeColor={share > 0 ? undefined : 'var(--ant-color-primary-border)'}
      />
    </Detailed>
  );
}
