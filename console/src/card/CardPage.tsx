import { useQuery } from '@tanstack/react-query';
import { useParams } from 'react-router';
import { api, unwrap, type Card } from '../api/client';
import { Loaded } from '../ui/Loaded';
import { AccountLink } from '../ui/links';
import { Page } from '../ui/Page';
import { CardActions } from './CardActions';
import { CheckTable } from './CheckTable';
import { Explanation } from './Explanation';
import { FreshResult, useCheckNow } from './FreshResult';
import { Timeline } from './Timeline';
import { UsageChart } from './UsageChart';
import { Values } from './Values';

export default function CardPage() {
  const { iccid = '' } = useParams();
  return <CardDetail key={iccid} iccid={iccid} />;
}

function CardDetail({ iccid }: { iccid: string }) {
  const params = { path: { iccid } };
  const card = useQuery({
    queryKey: ['card', iccid],
    queryFn: () => unwrap(api.GET('/v1/iot-cards/{iccid}', { params })),
  });
  const polling = useQuery({
    queryKey: ['polling', iccid],
    queryFn: () => unwrap(api.GET('/v1/iot-cards/{iccid}/polling-state', { params })),
  });
  const checkNow = useCheckNow(iccid);
  return (
    <Page
      title={iccid}
      about={card.data && <Identity card={card.data} />}
      actions={
        card.data && <CardActions card={card.data} checking={checkNow.isPending} onCheck={() => checkNow.mutate()} />
      }
    >
      <Loaded query={card}>
        {(card) => (
          <>
            <FreshResult check={checkNow} />
            <Values card={card} checks={polling.data?.checks} />
            <Loaded query={polling}>
              {(state) => (
                <>
                  <Explanation card={card} state={state} />
                  <CheckTable checks={state.checks} />
                </>
              )}
            </Loaded>
            <div className="columns" style={{ alignItems: 'start' }}>
              <UsageChart card={card} />
              <Timeline iccid={iccid} />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Identity({ card }: { card: Card }) {
  return (
    <>
      <AccountLink account={card.account} />
      {[card.msisdn, card.category].map((part = '') => part && ` · ${part}`)}
    </>
  );
}
