import { Link } from 'react-router';

export function CardLink({ iccid = '' }: { iccid?: string }) {
  return (
    <Link className="nowrap" to={`/cards/${iccid}`}>
      {iccid}
    </Link>
  );
}

export function AccountLink({ account = '' }: { account?: string }) {
  return (
    <Link className="nowrap" to={`/?account=${account}`}>
      {account}
    </Link>
  );
}
