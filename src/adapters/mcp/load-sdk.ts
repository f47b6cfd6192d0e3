/** Loads a module of ours that imports half of the official SDK. If that is not installed, says how to get it. */
export async function loadWithSdk<Module>(half: 'server' | 'client', load: () => Promise<Module>): Promise<Module> {
  const name = `@modelcontextprotocol/${half}`;
  try {
    return await load();
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    if (code !== 'ERR_MODULE_NOT_FOUND' || !message.includes(`'${name}'`)) throw cause;
    const task = half === 'server' ? 'Serving tools over MCP' : 'Connecting to an MCP server';
    throw new Error(`${task} needs the official SDK. Install it: npm install ${name}`, { cause });
  }
}
