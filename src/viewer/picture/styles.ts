import type { Timeline } from '../model/timeline.js';

/** Each colour in the light theme, and in the dark one. */
const COLOURS = {
  paper: ['#ffffff', '#0f141b'],
  panel: ['#f4f6f9', '#19202b'],
  ink: ['#1b2430', '#e6ebf2'],
  faint: ['#5b6777', '#9aa7b8'],
  rule: ['#ccd4de', '#364253'],
  wire: ['#7b8899', '#7d8b9e'],
  action: ['#1f56c9', '#86b0ff'],
  fault: ['#955200', '#f5b95c'],
  'fault-wash': ['#fff2d9', '#392b12'],
  bad: ['#c01d2e', '#ff8f98'],
  'bad-wash': ['#fdeaec', '#40191f'],
  good: ['#16733c', '#6fd695'],
  'good-wash': ['#dff5e6', '#14351f'],
  role0: ['#8fa3bd', '#5a6f8c'],
  role1: ['#a371e8', '#a98af0'],
  role2: ['#1fa055', '#3fc276'],
  role3: ['#1aa3b8', '#38bdd1'],
  role4: ['#dd62a4', '#e879b6'],
  role5: ['#a8a014', '#c9c23a'],
};

const USUAL_ROLES = ['follower', 'candidate', 'leader'];

/** The name of a role's colour. The roles of an election have the same ones in every trace. */
export function roleColour({ roles }: Timeline, role: string | undefined): string {
  if (role === undefined) return 'rule';
  const usual = USUAL_ROLES.indexOf(role.toLowerCase());
  return `role${usual >= 0 ? usual : (3 + [...roles].indexOf(role)) % 6}`;
}

function palette(theme: 0 | 1): string {
  const variables = Object.entries(COLOURS).map(([name, values]) => `--${name}:${values[theme]};`);
  return `color-scheme:${theme ? 'dark' : 'light'};${variables.join('')}`;
}

// Text is laid out for Arial. `font-size-adjust` scales a wider stand-in, such as DejaVu Sans, to Arial's widths.
export const PICTURE_STYLES = `
:root{${palette(0)}}
:root[data-theme=dark]{${palette(1)}}
@media (prefers-color-scheme:dark){:root:not([data-theme=light]){${palette(1)}}}
svg{font:12px Arial,Helvetica,sans-serif;font-size-adjust:ch-width .556}
text{fill:var(--ink);white-space:pre}
text.mono{font:11px Menlo,Consolas,'Liberation Mono',monospace}
text.bold{font-weight:700}
text.small{font-size:11px}
text.faint{fill:var(--faint)}
text.halo{paint-order:stroke;stroke:var(--paper);stroke-width:3px;stroke-linejoin:round}
.paper{fill:var(--paper)}
.box{fill:var(--panel);stroke:var(--rule)}
.rule{stroke:var(--rule)}
.arc{--line:var(--wire)}
.arc.held,.arc.twice{--line:var(--fault)}
.arc.lost{--line:var(--bad)}
.arc path{fill:none;stroke:var(--line);stroke-width:1.2}
.arc.held path,.arc.lost path,.arc.twice path{stroke-width:1.6}
.arc path.head{fill:var(--line);stroke:none}
.arc path.wait{stroke:var(--fault);stroke-width:2.5;stroke-dasharray:2 4}
.arc path.cross{stroke:var(--bad);stroke-width:2.5;stroke-linecap:round}
.arc.held text,.arc.lost text,.arc.twice text{fill:var(--line)}
.band{fill:#f5a623;fill-opacity:.14;stroke:var(--fault);stroke-opacity:.45}
.band.down{fill:url(#hatch);fill-opacity:1}
.hatch{stroke:var(--fault);stroke-opacity:.28;stroke-width:2}
.wall{stroke:var(--fault);stroke-width:2;stroke-dasharray:8 5}
text.side{fill:var(--fault)}
.pill{--edge:var(--rule);--fill:var(--panel);--text:var(--ink)}
.pill.action{--edge:var(--action);--fill:var(--action);--text:var(--paper)}
.pill.unshown{--edge:var(--action);--fill:var(--paper);--text:var(--action)}
.pill.unshown rect{stroke-dasharray:4 3}
.pill.fault{--edge:var(--fault);--fill:var(--fault-wash);--text:var(--fault)}
.pill.heal{--edge:var(--good);--fill:var(--good-wash);--text:var(--good)}
.pill.error{--edge:var(--bad);--fill:var(--bad-wash);--text:var(--bad)}
.pill.violation{--edge:var(--bad);--fill:var(--bad);--text:var(--paper)}
.pill.operation{--edge:var(--action);--fill:var(--paper)}
.pill.quiet{--edge:var(--paper);--fill:var(--paper);--text:var(--faint)}
.pill rect{fill:var(--fill);stroke:var(--edge)}
.pill text,.pill circle{fill:var(--text)}
.bar{fill:var(--action);fill-opacity:.3;stroke:var(--action)}
.bar.pending{fill-opacity:.08;stroke-dasharray:4 3}
.bar.unplaceable{fill:var(--bad);stroke:var(--bad);stroke-width:2}
.alarm{stroke:var(--bad);stroke-width:2}
.verdict{fill:var(--bad-wash);stroke:var(--bad)}
tspan.blame{fill:var(--bad);font-weight:700}
text.bad{fill:var(--bad)}
`;
