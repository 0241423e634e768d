import { Card, Typography } from 'antd';
import type { ReactNode } from 'react';

interface Props {
  title: string;
  detail?: ReactNode;
  alarming?: boolean;
  children: ReactNode;
}

export function Tile({ title, detail, alarming, children }: Props) {
  return (
    <Card size="small" role="group" aria-label={title}>
      <Typography.Text type="secondary">{title}</Typography.Text>
      <div>
        <Typography.Text type={alarming ? 'danger' : undefined} style={{ fontSize: 22, fontWeight: 500 }}>
          {children}
        </Typography.Text>
      </div>
      <div className="detail">{detail}</div>
    </Card>
  );
}
