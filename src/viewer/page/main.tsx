import { render, type VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { timeText } from '../wording.js';
import { ChatPage } from './chat-page.js';
import { useOfflineSince } from './connection.js';
import { CallsPage } from './lists/calls-page.js';
import { ChatsPage } from './lists/chats-page.js';
import { FindingsPage } from './lists/findings-page.js';
import { RunsPage } from './lists/runs-page.js';
import { ToolsPage } from './lists/tools-page.js';
import { Icon } from './parts/icon.js';
import { chatLink, listLink, type Route, useRoute } from './route.js';
import { type Back, RunPage } from './run/run-page.js';
import { makeAllTextSafe } from './safe-text.js';
import { useApi } from './use-api.js';

const THEME_KEY = 'onrecord.theme';
const root = document.documentElement;

const LISTS = { runs: RunsPage, chats: ChatsPage, findings: FindingsPage, tools: ToolsPage, calls: CallsPage };
const TITLES = {
  runs: 'Runs',
  chats: 'Chats',
  findings: 'Findings',
  tools: 'Tools',
  calls: 'Calls',
  chat: 'Chat',
  run: 'Run',
};
const TABS = ['runs', 'chats', 'findings', 'tools'] as const;
const TAB_ABOVE: Partial<Record<Route['page'], string>> = { run: 'runs', chat: 'chats', calls: 'tools' };

// Going back to the system's own scheme forgets the choice, so that the page follows the system again.
function switchTheme(): void {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (root.dataset.theme || system) === 'dark' ? 'light' : 'dark';
  root.dataset.theme = next === system ? '' : next;
  localStorage.setItem(THEME_KEY, root.dataset.theme);
}

function TopBar({ route, path }: { readonly route: Route; readonly path: string | undefined }): VNode {
  const offlineSince = useOfflineSince();
  root.classList.toggle('offline', offlineSince !== undefined);
  return (
    <header>
      <div class="top">
        <a class="brand" href={listLink('runs')} aria-label="onrecord">
          <img src="icon.svg" alt="" />
          <span>onrecord</span>
        </a>
        <nav aria-label="Views">
          {TABS.map((tab) => (
            <a
              key={tab}
              href={listLink(tab)}
              aria-current={(TAB_ABOVE[route.page] ?? route.page) === tab ? 'page' : undefined}
            >
              {TITLES[tab]}
            </a>
          ))}
        </nav>
        <span class="spacer" />
        <span class="line code faint path" title={path}>
          {path?.split(/[/\\]/).slice(-2).join('/')}
        </span>
        <button
          type="button"
          class="quiet"
          onClick={switchTheme}
          aria-label="Switch light and dark"
          title="Switch light and dark"
        >
          <Icon name="theme" />
        </button>
      </div>
      {offlineSince !== undefined && (
        <p role="alert" class="banner tone-failed">
          <strong>The viewer has stopped.</strong> What is below is out of date: it is from {timeText(offlineSince)}.
          Start the viewer again with <span class="code">npx onrecord view</span>
        </p>
      )}
    </header>
  );
}

function App(): VNode {
  const route = useRoute();
  const { data: store, problem } = useApi('store', {}, 2000);
  // A run leads back to the list or the chat that it was opened from.
  const back = useRef<Back>({ label: TITLES.runs, link: listLink('runs') });
  const chats = useRef(listLink('chats'));
  if (route.page === 'chats') chats.current = listLink('chats', route.params);
  if (route.page === 'chat') back.current = { label: TITLES.chat, link: chatLink(route.runId) };
  else if (!('runId' in route)) back.current = { label: TITLES[route.page], link: listLink(route.page, route.params) };

  function page(): VNode {
    if (!('runId' in route)) {
      const List = LISTS[route.page];
      return <List params={route.params} store={store} />;
    }
    if (route.page === 'chat')
      return <ChatPage key={route.runId} runId={route.runId} params={route.params} back={chats.current} />;
    return <RunPage runId={route.runId} step={route.step} params={route.params} back={back.current} />;
  }
  return (
    <>
      <TopBar route={route} path={store?.path ?? problem?.path} />
      {page()}
    </>
  );
}

makeAllTextSafe();
root.dataset.theme = localStorage.getItem(THEME_KEY) ?? '';
render(<App />, document.body.appendChild(Object.assign(document.createElement('div'), { id: 'app' })));
