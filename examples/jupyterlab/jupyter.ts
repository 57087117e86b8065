import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Page } from '@playwright/test';

export interface Cell {
  id: string;
  source: string;
}

// A global of JupyterLab's own page.
declare const jupyterapp: { shell: { currentWidget: { model: { sharedModel: { cells: Cell[] } } } } };

const home = fileURLToPath(new URL('.jupyter/home', import.meta.url));
const port = Number(process.env.PORT ?? 4314);
const origin = `http://127.0.0.1:${port}`;
const token = randomUUID();

export const server = {
  command: `"$JUPYTER" --config=../../config.json --port=${port}`,
  url: `${origin}/api`,
  cwd: home,
  env: { JUPYTER: process.env.JUPYTER ?? '../programs/bin/jupyter-lab', HOME: home, JUPYTER_TOKEN: token },
};

export function writeNotebook({ runId }: { runId: string }) {
  const cells = ['first', 'second', 'third'].map((id) => ({ id, source: id, cell_type: 'raw', metadata: {} }));
  const notebook = { nbformat: 4, nbformat_minor: 5, metadata: {}, cells };
  writeFileSync(join(home, 'notebooks', `${runId}.ipynb`), JSON.stringify(notebook));
}

export async function openNotebook(page: Page, { runId, client }: { runId: string; client: number }) {
  const noKernel = page.getByRole('dialog').getByRole('button', { name: 'No Kernel' });
  await page.addLocatorHandler(noKernel, () => noKernel.click(), { times: 1 });
  // Two tabs on one workspace would send each other away.
  await page.goto(`${origin}/lab/workspaces/${runId}-${client}/tree/${runId}.ipynb?token=${token}`);
  await page.locator('.jp-Cell .cm-content').first().waitFor();
}

export function readCells(page: Page): Promise<Cell[]> {
  return page.evaluate(() =>
    jupyterapp.shell.currentWidget.model.sharedModel.cells.map(({ id, source }) => ({ id, source })),
  );
}

/** Clicks a part of the cell with this id. */
export async function clickCell(page: Page, id: string, part: string) {
  const index = (await readCells(page)).findIndex((cell) => cell.id === id);
  if (index < 0) throw new Error(`The cell ${id} is gone.`);
  await page.locator('.jp-Notebook .jp-Cell').nth(index).locator(part).click();
}
