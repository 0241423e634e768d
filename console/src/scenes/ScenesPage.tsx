import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { api, listAll, unwrap, type Schema } from '../api/client';
import { checkOutcomes } from '../i18n/enums';
import { duration, number } from '../i18n/format';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { AddButton } from '../ui/AddButton';
import { DataTable } from '../ui/DataTable';
import { Detailed } from '../ui/Detailed';
import { EnabledSwitch } from '../ui/EnabledSwitch';
import { Loaded } from '../ui/Loaded';
import { Page } from '../ui/Page';
import { RowAction, RowButton } from '../ui/RowAction';
import { CheckTags } from '../ui/tags';
import { SceneDialog } from './SceneDialog';
import { t } from './words';

const presets: Partial<Record<string, string>> = translate({
  order_paid: ['An order was paid', '订单支付完成'],
  package_activated: ['A package was activated', '套餐生效'],
  auto_renewal: ['A package renewed itself', '自动续费'],
  stop_resume_succeeded: ['A stop or resume succeeded', '停复机成功'],
  device_operation: ['A device was operated', '设备操作'],
  asset_detail: ['A card’s details were opened', '查看资产详情'],
  realtime_status: ['Live status was asked for', '查询实时状态'],
  realname_link: ['A real-name link was opened', '打开实名链接'],
  manual: ['An operator asked', '手动检查'],
});

type Scene = Schema['CheckScene'];

const span = (seconds?: number) => (seconds ? duration(seconds) : '—');

export default function ScenesPage() {
  const [edited, setEdited] = useState<Scene>();
  const scenes = useQuery({
    queryKey: ['scenes'],
    queryFn: () =>
      listAll(
        (query) => api.GET('/v1/polling-check-scenes', { params: { query } }),
        (page) => page.polling_check_scenes,
      ),
  });
  return (
    <Page
      title={words.scenes}
      about={t.about}
      actions={
        <AddButton method="CreateCheckScene" onClick={() => setEdited({})}>
          {t.add}
        </AddButton>
      }
    >
      <Loaded query={scenes}>
        {(scenes) => (
          <DataTable<Scene>
            rowKey="scene"
            dataSource={scenes}
            columns={[
              {
                title: t.scene,
                render: (_, { scene = '', description, preset }) => (
                  <Detailed detail={preset ? presets[scene] : description}>{scene}</Detailed>
                ),
              },
              { title: words.checks, render: (_, scene) => <CheckTags checks={scene.checks} /> },
              { title: t.confirmation, render: (_, scene) => span(scene.confirm_delay_seconds) },
              { title: t.cooldown, render: (_, scene) => span(scene.cooldown_seconds) },
              {
                title: checkOutcomes.name('CHECK_OUTCOME_QUEUED'),
                align: 'right',
                render: (_, { counts }) => number(counts?.queued),
              },
              {
                title: checkOutcomes.name('CHECK_OUTCOME_MERGED'),
                align: 'right',
                render: (_, { counts }) => number(counts?.merged),
              },
              {
                title: checkOutcomes.name('CHECK_OUTCOME_COOLING_DOWN'),
                align: 'right',
                render: (_, { counts }) => number(counts?.cooling_down),
              },
              {
                title: words.enabled,
                align: 'center',
                render: (_, { scene = '', disabled }) => (
                  <EnabledSwitch
                    method="UpdateCheckScene"
                    name={scene}
                    disabled={disabled}
                    update={(body) =>
                      unwrap(api.PATCH('/v1/polling-check-scenes/{scene}', { params: { path: { scene } }, body }))
                    }
                  />
                ),
              },
              {
                align: 'right',
                className: 'nowrap',
                render: (_, { scene = '', ...rest }) => (
                  <>
                    <RowButton method="UpdateCheckScene" onClick={() => setEdited({ scene, ...rest })}>
                      {words.edit}
                    </RowButton>
                    {!rest.preset && (
                      <RowAction
                        method="DeleteCheckScene"
                        danger
                        label={words.delete}
                        question={words.confirmDelete(scene)}
                        consequence={t.deleteEffect}
                        run={() =>
                          unwrap(api.DELETE('/v1/polling-check-scenes/{scene}', { params: { path: { scene } } }))
                        }
                      />
                    )}
                  </>
                ),
              },
            ]}
          />
        )}
      </Loaded>
      {edited && <SceneDialog edited={edited} onClose={() => setEdited(undefined)} />}
    </Page>
  );
}
