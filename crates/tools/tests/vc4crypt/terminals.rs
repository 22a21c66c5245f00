//! Prompts, progress and output on a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};

use nix::fcntl::OFlag;
use nix::libc;
use nix::pty::{self, PtyMaster};
use nix::sys::signal::Signal::{
    SIGALRM, SIGINT, SIGPROF, SIGTERM, SIGUSR1, SIGUSR2, SIGVTALRM, SIGXCPU,
};
use nix::sys::termios::{LocalFlags, tcgetattr};

use crate::harness::{CHUNK, MISUSE, REJECTED, Scratch, assert_says, send, wait_until};

const DECRYPT_STORED: &str = "decrypt passphrase-v1-cheap.enc";

struct Terminal {
    master: PtyMaster,
    child: Child,
    screen: Vec<u8>,
}

impl Terminal {
    fn run(scratch: &Scratch, arguments: &str) -> Self {
        let flags = OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC | OFlag::O_NONBLOCK;
        let master = pty::posix_openpt(flags).unwrap();
        pty::grantpt(&master).unwrap();
        pty::unlockpt(&master).unwrap();
        let slave = || {
            let mut options = File::options();
            options
                .read(true)
                .write(true)
                .custom_flags(OFlag::O_NOCTTY.bits());
            options.open(pty::ptsname_r(&master).unwrap()).unwrap()
        };
        let mut command = scratch.command(
            &["--ctty"],
            &format!("ulimit -c 0; exec vc4crypt {arguments}"),
        );
        let child = command
            .stdin(slave())
            .stdout(slave())
            .stderr(slave())
            .spawn()
            .unwrap();
        Self {
            master,
            child,
            screen: Vec::new(),
        }
    }

    fn screen(&mut self) -> String {
        // This always ends in an error: either there is nothing more yet, or the program is gone.
        self.master.read_to_end(&mut self.screen).unwrap_err();
        String::from_utf8_lossy(&self.screen).into_owned()
    }

    fn local_flags(&self) -> LocalFlags {
        tcgetattr(&self.master).unwrap().local_flags
    }

    fn answer(mut self, question: &str, keys: &str) -> Self {
        wait_until(|| self.screen().contains(question));
        self.master.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Waits for the end, checks that the terminal is usable, and returns what it showed.
    fn end(mut self) -> (ExitStatus, String) {
        wait_until(|| {
            self.screen();
            self.child.try_wait().unwrap().is_some()
        });
        assert!(
            self.local_flags()
                .contains(LocalFlags::ECHO | LocalFlags::ICANON | LocalFlags::ISIG)
        );
        (self.child.wait().unwrap(), self.screen())
    }

    #[track_caller]
    fn exits(self, code: i32) -> String {
        let (status, screen) = self.end();
        assert_eq!(status.code(), Some(code), "{screen}");
        screen
    }
}

#[test]
fn a_new_passphrase_is_asked_for_twice_without_echo() {
    let scratch = Scratch::with_file(100);
    let screen = Terminal::run(&scratch, "encrypt -p -o locked < plain")
        .answer("New passphrase:", "s\u{e9}same\r")
        .answer("again:", "s\u{e9}same\r")
        .exits(0);
    assert!(!screen.contains("s\u{e9}same"), "{screen}");
    scratch
        .succeeds("echo s\u{e9}same | vc4crypt decrypt locked --passphrase-file - | cmp - plain");
}

#[test]
fn a_typed_passphrase_opens_a_file() {
    let scratch = Scratch::new();
    let typed = |keys| Terminal::run(&scratch, DECRYPT_STORED).answer("Passphrase:", keys);
    assert_says(
        &typed("caf\u{e9} au lait, no sugar\r").exits(0),
        "hello\r\n",
    );
    assert_says(&typed("tea\r").exits(REJECTED), "wrong passphrase");
}

#[test]
fn a_mistyped_or_empty_passphrase_encrypts_nothing() {
    let scratch = Scratch::new();
    let before = scratch.snapshot();
    for (keys, reason) in [("one\rtwo\r", "differ"), ("\r", "is empty")] {
        let terminal = Terminal::run(&scratch, "encrypt 128.enc -o out");
        assert_says(
            &terminal.answer("New passphrase:", keys).exits(MISUSE),
            reason,
        );
    }
    scratch.fails(MISUSE, "vc4crypt encrypt 128.enc -o out", "no terminal");
    assert!(scratch.snapshot() == before);
}

#[test]
fn an_interrupted_prompt_restores_the_terminal() {
    let scratch = Scratch::new();
    let before = scratch.snapshot();
    let prompting = || {
        let terminal = Terminal::run(&scratch, &format!("{DECRYPT_STORED} -o out"));
        wait_until(|| !terminal.local_flags().contains(LocalFlags::ICANON));
        terminal
    };

    let (status, _) = prompting().answer("Passphrase:", "half\x03").end();
    assert_eq!(status.signal(), Some(SIGINT as i32));

    for signal in [
        SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGPROF, SIGXCPU,
    ] {
        let terminal = prompting();
        send(&terminal.child, signal);
        assert_eq!(terminal.end().0.signal(), Some(signal as i32));
    }
    for number in [libc::SIGIO, libc::SIGPWR, libc::SIGRTMIN()] {
        let terminal = prompting();
        scratch.succeeds(&format!("kill -{number} {}", terminal.child.id()));
        terminal.exits(128 + number);
    }
    assert!(scratch.snapshot() == before);
}

#[test]
fn binary_stays_off_the_terminal() {
    let scratch = Scratch::with_file(100);
    scratch.succeeds("printf 'a\\033[2J' | vc4crypt encrypt -k 128.key -o escape");
    for arguments in [
        "encrypt plain",
        "encrypt plain -o /dev/tty",
        "decrypt sealed",
        "decrypt escape",
    ] {
        let screen = Terminal::run(&scratch, &format!("{arguments} -k 128.key")).exits(MISUSE);
        assert!(
            screen.starts_with("error: ") && screen.lines().count() == 1,
            "{screen}"
        );
        assert_says(&screen, "binary");
    }
    let screen = Terminal::run(&scratch, "decrypt -k 128.key").exits(MISUSE);
    assert_says(&screen, "nothing to decrypt");
}

#[test]
fn text_is_shown_even_if_a_character_spans_two_chunks() {
    let scratch = Scratch::new();
    let text = "\u{20ac}".repeat(CHUNK / 2);
    scratch.write("text", &text);
    scratch.succeeds("vc4crypt encrypt text -k 128.key -o sealed");
    assert_eq!(
        Terminal::run(&scratch, "decrypt sealed -q -k 128.key").exits(0),
        text
    );
}

#[test]
fn typed_text_ends_at_one_ctrl_d() {
    let scratch = Scratch::new();
    Terminal::run(&scratch, "encrypt -k 128.key -o sealed")
        .answer("Ctrl-D", "note\r\x04")
        .exits(0);
    scratch.succeeds("vc4crypt decrypt sealed -k 128.key -o back");
    assert_eq!(scratch.read("back"), b"note\n");
}

#[test]
fn progress_shows_unless_quiet_or_in_the_way() {
    let scratch = Scratch::with_file(100_000);
    let piped = Terminal::run(&scratch, "decrypt sealed -k 128.key | wc -c").exits(0);
    assert!(
        piped.contains("100000") && !piped.contains(" kB"),
        "{piped}"
    );

    let arguments = "decrypt sealed -k 128.key -f -o out";
    assert_says(&Terminal::run(&scratch, arguments).exits(0), "of 100.11 kB");
    assert_eq!(
        Terminal::run(&scratch, &format!("{arguments} --quiet")).exits(0),
        ""
    );
}
