// SPDX-License-Identifier: GPL-2.0-only
// Shows a canvas and reads keys through ncurses.
#include "tui/term.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <langinfo.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "base/alloc.h"

#define ESCAPE_DELAY_MS 50
#define DEFAULT (-1)

// Mid tones, which read on a dark background and on a light one.
static const struct look {
	short text8, text256, background;
	attr_t with_colour, without_colour;
} looks[STYLES] = {
	[STYLE_PLAIN] = { DEFAULT, DEFAULT, DEFAULT },
	[STYLE_FAINT] = { DEFAULT, 244, DEFAULT },
	[STYLE_STRONG] = { DEFAULT, DEFAULT, DEFAULT, A_BOLD, A_BOLD },
	[STYLE_ACCENT] = { COLOR_CYAN, COLOR_CYAN, DEFAULT },
	[STYLE_WARNING] = { COLOR_YELLOW, 172, DEFAULT, A_NORMAL, A_BOLD },
	[STYLE_ALARM] = { COLOR_RED, 203, DEFAULT, A_BOLD, A_BOLD },
	[STYLE_HEADER] = { COLOR_BLACK, 16, COLOR_GREEN, A_NORMAL, A_BOLD | A_UNDERLINE },
	[STYLE_SELECTED] = { COLOR_BLACK, 16, COLOR_CYAN, A_NORMAL, A_REVERSE },
	[STYLE_SHARE] = { COLOR_MAGENTA, 140, DEFAULT },
	[STYLE_RETIRING] = { COLOR_GREEN, 71, DEFAULT },
	[STYLE_BAD_SPECULATION] = { COLOR_RED, 203, DEFAULT },
	[STYLE_FRONTEND] = { COLOR_YELLOW, 178, DEFAULT },
	[STYLE_BACKEND] = { COLOR_BLUE, 69, DEFAULT },
};

static const int key_codes[][2] = {
	{ KEY_UP, INPUT_UP },	      { KEY_DOWN, INPUT_DOWN },
	{ KEY_LEFT, INPUT_LEFT },     { KEY_RIGHT, INPUT_RIGHT },
	{ KEY_PPAGE, INPUT_PAGE_UP }, { KEY_NPAGE, INPUT_PAGE_DOWN },
	{ KEY_HOME, INPUT_HOME },     { KEY_END, INPUT_END },
	{ KEY_ENTER, INPUT_ENTER },   { KEY_BACKSPACE, INPUT_BACKSPACE },
	{ '\b', INPUT_BACKSPACE },    { 0x7f, INPUT_BACKSPACE },
	{ KEY_BTAB, INPUT_BACK_TAB }, { KEY_F(1), INPUT_F1 },
	{ KEY_F(10), INPUT_F10 },
};

static const int fatal_signals[] = {
	SIGHUP,	 SIGINT,  SIGQUIT, SIGILL,  SIGABRT, SIGBUS,  SIGFPE,
	SIGSEGV, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGXFSZ
};

static SCREEN *screen;
static bool colour;
// For the signal handler, which may not call ncurses.
static struct termios modes_before;
static char undo[256];

static void restore_and_die(int number)
{
	if (screen) {
		tcsetattr(STDIN_FILENO, TCSANOW, &modes_before);
		(void)!write(STDOUT_FILENO, undo, strlen(undo));
	}
	raise(number);
}

// Signals that the program handles, or was told to ignore, are left so.
static void catch_fatal_signals(void)
{
	struct sigaction ours = { .sa_handler = restore_and_die, .sa_flags = SA_RESETHAND }, now;

	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++) {
		if (!sigaction(fatal_signals[i], NULL, &now) && now.sa_handler == SIG_DFL)
			sigaction(fatal_signals[i], &ours, NULL);
	}
}

static void prepare_undo(bool mouse)
{
	static const char *const capabilities[] = { "sgr0", "cnorm", "rmkx", "rmcup" };

	strcpy(undo, mouse ? "\033[?1006;1000l" : ""); // NOLINT(*.strcpy): it fits
	for (size_t i = 0; i < ARRAY_SIZE(capabilities); i++) {
		const char *text = tigetstr(capabilities[i]);
		size_t used = strlen(undo);

		if (text)
			snprintf(undo + used, sizeof(undo) - used, "%.*s", (int)strcspn(text, "$"),
				 text);
	}
}

static void start_colours(void)
{
	const char *refused = getenv("NO_COLOR");

	colour = !(refused && *refused) && has_colors() && start_color() == OK &&
		 use_default_colors() == OK;
	for (short style = 1; colour && style < STYLES; style++)
		init_pair(style, COLORS >= 256 ? looks[style].text256 : looks[style].text8,
			  looks[style].background);
}

int term_open(struct error *error)
{
	const char *name = getenv("TERM");

	if (tcgetattr(STDIN_FILENO, &modes_before))
		return fail(error, "standard input is not a terminal");
	catch_fatal_signals();
	screen = newterm(NULL, stdout, stdin);
	if (!screen || !tigetstr("cup")) {
		term_close();
		return fail(error,
			    "TERM=%s is unknown here or cannot move the cursor; try TERM=xterm",
			    name ? name : "");
	}
	atexit(term_close);
	start_colours();
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	set_escdelay(ESCAPE_DELAY_MS);
	mouseinterval(0);
	prepare_undo(mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL));
	return 0;
}

void term_close(void)
{
	SCREEN *closing = screen;

	if (!closing)
		return;
	endwin();
	screen = NULL;
	delscreen(closing);
}

void term_prepare(struct canvas *canvas)
{
	canvas_reset(canvas, COLS, LINES);
	canvas->colour = colour;
	canvas->unicode = !strcmp(nl_langinfo(CODESET), "UTF-8");
}

void term_show(const struct canvas *canvas)
{
	for (int i = 0; i < canvas->width * canvas->height; i++) {
		const struct tile *tile = &canvas->tiles[i];
		const struct look *look = &looks[tile->style];
		const wchar_t text[] = { tile->character, 0 };
		cchar_t character;

		if (!tile->character)
			continue;
		setcchar(&character, text, colour ? look->with_colour : look->without_colour,
			 colour ? tile->style : 0, NULL);
		mvadd_wch(i / canvas->width, i % canvas->width, &character);
	}
	refresh();
}

static struct input mouse_input(void)
{
	MEVENT event;

	if (getmouse(&event) != OK)
		return (struct input){ INPUT_OTHER };
	if (event.bstate & BUTTON1_PRESSED)
		return (struct input){ INPUT_CLICK, event.y, event.x };
	if (event.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED))
		return (struct input){ event.bstate & BUTTON4_PRESSED ? INPUT_UP : INPUT_DOWN };
	return (struct input){ INPUT_OTHER };
}

bool term_read(struct input *input)
{
	struct pollfd terminal = { .fd = STDIN_FILENO };
	int code = getch();

	if (code == ERR) {
		input->key = INPUT_HANGUP;
		return poll(&terminal, 1, 0) > 0;
	}
	if (code == ('L' & 0x1f))
		clearok(curscr, TRUE);
	*input = code == KEY_MOUSE ? mouse_input()
				   : (struct input){ code < INPUT_UP ? code : INPUT_OTHER };
	for (size_t i = 0; i < ARRAY_SIZE(key_codes); i++) {
		if (code == key_codes[i][0])
			input->key = key_codes[i][1];
	}
	return true;
}
