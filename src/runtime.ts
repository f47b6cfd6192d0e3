// The entry `onrecord/runtime`, which generated files import. Users commit those files, so a change here must keep
// files from every earlier release working.
export { type Shape, shape } from './arguments/shapes/shape.js';
export { defineTool } from './tools/define-tool.js';
export type { Tool, ToolContext } from './tools/tool.js';
