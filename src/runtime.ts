// What generated files import. Users commit those files, so nothing here may change in a way that breaks an old one.
export { type Shape, shape } from './arguments/shapes/shape.js';
export { defineTool } from './tools/define-tool.js';
export type { Tool, ToolContext } from './tools/tool.js';
