import type { ComponentType } from 'react';
import { createBrowserRouter, RouterProvider } from 'react-router';
import { Session } from '../session/Session';
import { Crashed, NotFound } from './DeadEnds';
import { Frame } from './Frame';
import { Theme } from './Theme';

const page = (path: string, load: () => Promise<{ default: ComponentType }>) => ({
  path,
  lazy: async () => ({ Component: (await load()).default }),
});

const router = createBrowserRouter([
  {
    element: (
      <Session>
        <Frame />
      </Session>
    ),
    hydrateFallbackElement: <></>,
    errorElement: <Crashed />,
    children: [
      page('/', () => import('../overview/OverviewPage')),
      page('/accounts', () => import('../accounts/AccountsPage')),
      page('/cards', () => import('../cards/CardsPage')),
      page('/cards/:iccid', () => import('../card/CardPage')),
      page('/configs', () => import('../configs/ConfigsPage')),
      page('/scenes', () => import('../scenes/ScenesPage')),
      page('/alerts', () => import('../alerts/AlertsPage')),
      page('/settings/:tab?', () => import('../settings/SettingsPage')),
      { path: '*', element: <NotFound /> },
    ],
  },
]);

export function Root() {
  return (
    <Theme>
      <RouterProvider router={router} />
    </Theme>
  );
}
