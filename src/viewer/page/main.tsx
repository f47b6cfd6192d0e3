import { render, type VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { Icon } from './icon.js';
import { listLink, useRoute } from './route.js';
import { RunPage } from './run-page.js';
import { RunsPage } from './runs-page.js';
import { ToolsPage } from './tools-page.js';
import { useApi } from './use-api.js';

const THEME_KEY = 'onrecord.theme';
const root = document.documentElement;

// Going back to the system's own scheme forgets the choice, so that the page follows the system again.
function switchTheme(): void {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (root.dataset.theme || system) === 'dark' ? 'light' : 'dark';
  root.dataset.theme = next === system ? '' : next;
  localStorage.setItem(THEME_KEY, root.dataset.theme);
}

function App(): VNode {
  const route = useRoute();
  const { data: store, problem } = useApi('store', {}, 2000);
  const back = useRef(listLink('runs'));
  if (route.page === 'runs') back.current = listLink('runs', route.params);
  return (
    <>
      <header class="top">
        <a class="brand" href={listLink('runs')}>
          <img src="icon.svg" alt="" />
          onrecord
        </a>
        <nav aria-label="Views">
          <a href={listLink('runs')} aria-current={route.page === 'tools' ? undefined : 'page'}>
            Runs
          </a>
          <a href={listLink('tools')} aria-current={route.page === 'tools' ? 'page' : undefined}>
            Tools
          </a>
        </nav>
        <span class="spacer" />
        {problem?.code === 'offline' ? (
          <span role="alert" class="line toned tone-failed">
            {problem.message}
          </span>
        ) : (
          <span class="line code faint" title={store?.path}>
            {store?.path.split(/[/\\]/).slice(-2).join('/')}
          </span>
        )}
        <button
          type="button"
          class="quiet"
          onClick={switchTheme}
          aria-label="Switch light and dark"
          title="Switch light and dark"
        >
          <Icon name="theme" />
        </button>
      </header>
      {route.page === 'run' && <RunPage runId={route.runId} step={route.step} back={back.current} />}
      {route.page === 'runs' && <RunsPage params={route.params} store={store} />}
      {route.page === 'tools' && <ToolsPage params={route.params} store={store} />}
    </>
  );
}

root.dataset.theme = localStorage.getItem(THEME_KEY) ?? '';
render(<App />, document.body.appendChild(Object.assign(document.createElement('div'), { id: 'app' })));
