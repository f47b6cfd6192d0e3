/** Imports a package from the peers' own node_modules. */
export const loadPeer = (name) => import(name);
