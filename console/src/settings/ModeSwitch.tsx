import { Card, Flex, Typography } from 'antd';
import { api, unwrap } from '../api/client';
import { translate } from '../i18n/translate';
import { Detailed } from '../ui/Detailed';
import { RowAction } from '../ui/RowAction';

export const modeKey = 'polling.scheduler.mode';

const toLegacy = translate({
  now: ['Carrier mode: simpoll is in charge of polling', '运营商调度模式：由 simpoll 负责轮询'],
  label: ['Switch to legacy', '切换到旧调度'],
  question: ['Hand all polling to your previous scheduler?', '将全部轮询交给旧调度器？'],
  consequence: [
    'simpoll stops polling every account, and fails its pending stops and resumes.',
    'simpoll 将停止所有账户的轮询，未完成的停复机指令将置为失败。',
  ],
});

const toCarrier: typeof toLegacy = translate({
  now: ['Legacy mode: your previous scheduler is in charge', '旧调度模式：由旧调度器负责轮询'],
  label: ['Switch to carrier', '切换到运营商调度'],
  question: ['Let simpoll take over polling?', '由 simpoll 接管轮询？'],
  consequence: [
    'Stop your previous scheduler first, or the two together will exceed the carriers’ limits.',
    '请先停止旧调度器，否则两者同时运行会超出运营商限速。',
  ],
});

export function ModeSwitch({ legacy }: { legacy: boolean }) {
  const { now, ...wording } = legacy ? toCarrier : toLegacy;
  const body = { value: legacy ? 'carrier' : 'legacy' };
  return (
    <Card size="small">
      <Flex justify="space-between" align="center">
        <Detailed detail={modeKey}>
          <Typography.Text strong>{now}</Typography.Text>
        </Detailed>
        <RowAction
          method="SetSystemConfig"
          danger
          {...wording}
          run={() => unwrap(api.PUT('/v1/system-configs/{key}', { params: { path: { key: modeKey } }, body }))}
        />
      </Flex>
    </Card>
  );
}
