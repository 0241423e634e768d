import { Flex, Typography } from 'antd';
import { useEffect, type ReactNode } from 'react';

interface Props {
  title: string;
  about?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, about, actions, children }: Props) {
  useEffect(() => {
    document.title = `${title} · simpoll`;
  }, [title]);
  return (
    <div className="stack">
      <Flex justify="space-between" align="center" gap={16} wrap>
        <div>
          <Typography.Title>{title}</Typography.Title>
          <Typography.Text type="secondary">{about}</Typography.Text>
        </div>
        <Flex gap={8} wrap>
          {actions}
        </Flex>
      </Flex>
      {children}
    </div>
  );
}
