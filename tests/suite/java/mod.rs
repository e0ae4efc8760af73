//! Java, end to end, against the real Maven.

mod versions;

use crate::support::Repo;
use crate::support::samples::ARITHMETIC;

const SOURCE: &str = "src/main/java/Scales.java";
const TEST: &str = "src/test/java/ScalesTest.java";
/// The test notices the mutant of the first function alone.
const SCALES: &str = "class Scales {
  static int net(int gross) {
    return gross - 2; // is: all-detected
  }

  static int tare(int gross) {
    return gross + 3; // is: all-undetected
  }
}
";

/// A project of [`SCALES`], with these members added to its test class.
fn scales(repo: Repo, members: &str) -> Repo {
    repo.write("pom.xml", include_str!("../../../fixtures/example/members/pom.xml"));
    repo.write(SOURCE, SCALES);
    let weights = "@Test void weights() { assert Scales.net(10) == 8 && Scales.tare(10) > 0; }";
    repo.write(TEST, format!("import org.junit.jupiter.api.*;\nclass ScalesTest {{\n{weights}\n{members}\n}}\n"));
    repo
}

#[test]
#[ignore = "slow"]
fn a_reactor_with_both_junits_constants_caches_and_exits_is_judged_as_maven_does() {
    let run = Repo::fixture("java/library").judge(&["--verify=1"]);
    assert!(run.mutant("books <= 8").advice.contains("books == 8 (books was 2 to 11)"));
    assert!(run.mutants().iter().all(|mutant| mutant.engine == "fast"), "{}", run.stdout);
    run.assert_says("0 disagreements");
}

#[test]
fn state_registries_strict_stubs_long_loops_and_recursion_are_judged_as_maven_does() {
    let repo = Repo::fixture("java/darkroom");
    let run = repo.judge_fast(&["--operator=arithmetic,statement"]);
    assert!(!format!("{}{}", run.stdout, run.stderr).contains("flaky"), "{}", run.stderr);
    assert!(repo.read(".polymut/debug.log").contains("shared an unfiltered run"));
}

#[test]
#[ignore = "slow"]
fn a_test_whose_expression_fills_the_compilers_usual_stack_is_built() {
    let sum = format!("static int sum(int a) {{ return a{}; }}", "\n+ a".repeat(2500));
    scales(Repo::named("repo"), &sum).judge(&[ARITHMETIC]).assert_marks();
}

#[test]
fn a_used_jvm_shows_a_survivor_only_if_its_tests_can_have_left_no_unknown_state() {
    let jvms = |members| {
        let repo = scales(Repo::named("repo"), members);
        repo.judge_fast(&[ARITHMETIC]);
        repo.read(".polymut/debug.log").matches("polymut.guest.TestHost").count()
    };
    // One is the baseline's.
    assert_eq!([jvms(""), jvms("@BeforeEach void tune() { java.beans.Beans.setDesignTime(true); }")], [2, 3]);
}

#[test]
#[ignore = "slow"]
fn unknown_state_from_an_earlier_trial_makes_up_for_no_mutant() {
    let test = "@Test void tuned() { Tuning.on(); assert java.beans.Beans.isDesignTime(); }";
    let (repo, tuning) = (scales(Repo::named("repo"), test), "java.beans.Beans.setDesignTime(true); // is: all-killed");
    repo.write("src/main/java/Tuning.java", format!("class Tuning {{\n  static void on() {{\n{tuning}\n  }}\n}}\n"));
    repo.judge(&["--operator=arithmetic,statement", "--jobs=1"]).assert_marks();
}

#[test]
#[ignore = "slow"]
fn integration_tests_processors_source_folders_and_encodings_are_taken_from_maven() {
    let repo = Repo::fixture("java/gallery");
    let frame = "walls/frames/walls/Frame.java";
    let (before, after) = repo.read(frame).split_once("width + ").map(|(a, b)| (a.to_owned(), b.to_owned())).unwrap();
    repo.write(frame, [before.as_bytes(), b"\"\xe9\".charAt(0) != 233 ? 0 : width + ", after.as_bytes()].concat());
    let run = repo.judge(&[ARITHMETIC, "--jobs=1"]);
    assert_eq!(run.mutant("hours / 40").reason, "this build does not compile it for the tests");
    assert_eq!(run.mutant("side / side").reason, "the build does not compile it");
}

#[test]
#[ignore = "slow"]
fn integration_tests_whose_server_cannot_start_are_left_out_by_both_engines() {
    let repo = scales(Repo::named("repo"), "");
    let plugins = "<plugin><artifactId>maven-failsafe-plugin</artifactId><version>3.5.5</version>
        <executions><execution><goals><goal>integration-test</goal><goal>verify</goal></goals></execution></executions></plugin>
        <plugin><artifactId>maven-resources-plugin</artifactId><executions><execution><id>server</id>
        <phase>pre-integration-test</phase><goals><goal>copy-resources</goal></goals></execution></executions></plugin>";
    repo.edit("pom.xml", "<plugins>", &format!("<plugins>{plugins}"));
    for run in [repo.judge_fast(&[ARITHMETIC]), repo.judge_plain(&[ARITHMETIC])] {
        run.assert_says(
            "its integration tests are left out, since `mvn verify` fails in org.apache.maven.plugins:maven-resources",
        );
    }
}

#[test]
#[ignore = "slow"]
fn a_jvm_that_a_test_starts_runs_the_mutant_and_no_file_is_left_from_mavens_run() {
    let repo = scales(
        Repo::named("repo"),
        r#"@Test void child() throws Exception {
            String java = System.getProperty("java.home") + "/bin/java";
            assert new java.io.File("receipt").createNewFile();
            assert new ProcessBuilder(java, "-cp", "target/classes", "Till").start().waitFor() == 6;
        }"#,
    );
    let till = "class Till {\n  public static void main(String[] words) {\n    System.exit(words.length + 6); // is: all-killed\n  }\n}\n";
    repo.write("src/main/java/Till.java", till);
    repo.judge_fast(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn a_listener_of_the_session_can_load_the_test_classes_itself() {
    let members = r#"@Test void loaded() { assert Loading.ASKED.contains("ScalesTest"); }"#;
    let repo = scales(Repo::named("repo"), members);
    let listener = "import java.util.*; import org.junit.platform.launcher.*;
        public class Loading implements LauncherSessionListener {
            static final Set<String> ASKED = Collections.synchronizedSet(new HashSet<>());
            public void launcherSessionOpened(LauncherSession session) {
                Thread.currentThread().setContextClassLoader(new ClassLoader(Loading.class.getClassLoader()) {
                    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                        ASKED.add(name);
                        return super.loadClass(name, resolve);
                    }
                });
            }
        }";
    repo.write("src/test/java/Loading.java", listener);
    repo.write("src/test/resources/META-INF/services/org.junit.platform.launcher.LauncherSessionListener", "Loading");
    let launcher = "<dependency><groupId>org.junit.platform</groupId><artifactId>junit-platform-launcher</artifactId>
        <version>1.14.4</version><scope>test</scope></dependency></dependencies>";
    repo.write("pom.xml", repo.read("pom.xml").replace("</dependencies>", launcher));
    repo.judge_fast(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn tests_that_need_the_system_class_loader_get_a_jvm_for_each_trial() {
    let members = "@Test void loaded() { assert getClass().getClassLoader() == ClassLoader.getSystemClassLoader(); }";
    scales(Repo::named("repo"), members).judge_fast(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn classes_that_are_compiled_again_without_their_module_descriptor_get_the_fast_engine() {
    let repo = scales(Repo::named("repo"), "");
    for file in [SOURCE, TEST] {
        repo.write(&file.replace("java/", "java/shop/"), format!("package shop; {}", repo.read(file)));
        std::fs::remove_file(repo.root.join(file)).unwrap();
    }
    repo.write("src/main/java/module-info.java", "module shop {}");
    let again = "<artifactId>maven-compiler-plugin</artifactId><executions><execution><id>base</id>
        <goals><goal>compile</goal></goals>
        <configuration><release>8</release><excludes><exclude>module-info.java</exclude></excludes></configuration>
        </execution></executions>";
    repo.edit("pom.xml", "<artifactId>maven-compiler-plugin</artifactId>", again);
    repo.judge_fast(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn classes_get_the_fast_engine_where_another_run_compiles_other_files_into_their_folder() {
    let repo = scales(Repo::named("repo"), "");
    repo.write("src/main/java/Early.java", "class Early {}");
    let split = "<artifactId>maven-compiler-plugin</artifactId><executions>
        <execution><id>default-compile</id><configuration><includes><include>Early.java</include></includes></configuration></execution>
        <execution><id>rest</id><goals><goal>compile</goal></goals>
        <configuration><excludes><exclude>Early.java</exclude></excludes></configuration></execution></executions>";
    repo.edit("pom.xml", "<artifactId>maven-compiler-plugin</artifactId>", split);
    repo.judge_fast(&[ARITHMETIC]);
}

#[test]
fn the_tests_of_a_named_module_run_in_that_module() {
    let repo = scales(
        Repo::named("repo"),
        r#"@Test void service() {
            assert getClass().getModule().getName().equals("shop");
            assert java.util.ServiceLoader.load(Runnable.class).findFirst().isPresent();
        }"#,
    );
    repo.write(
        "src/main/java/shop/Bell.java",
        "package shop; public class Bell implements Runnable { public void run() {} }",
    );
    for file in [SOURCE, TEST] {
        repo.write(&file.replace("java/", "java/shop/"), format!("package shop; {}", repo.read(file)));
        std::fs::remove_file(repo.root.join(file)).unwrap();
    }
    repo.write("src/main/java/module-info.java", "module shop { uses Runnable; provides Runnable with shop.Bell; }");
    repo.judge_fast(&[ARITHMETIC]);
}

#[test]
fn the_tests_get_the_options_variables_and_folder_that_surefire_gives_them() {
    let repo = scales(
        Repo::named("a -b"),
        r#"@Test void settings() {
            assert System.getProperty("unit").equals("troy ounce") && System.getProperty("pans").equals("2");
            assert System.getenv("METAL").equals("red brass") && System.getProperty("user.dir").endsWith("bench");
        }"#,
    );
    let configuration = r#"surefire-plugin</artifactId><configuration>
        <argLine>"-Dunit=troy ounce"</argLine>
        <systemPropertyVariables><pans>2</pans></systemPropertyVariables>
        <environmentVariables><METAL>red brass</METAL></environmentVariables>
        <workingDirectory>${project.build.directory}/bench</workingDirectory>
    </configuration>"#;
    repo.write("pom.xml", repo.read("pom.xml").replace("surefire-plugin</artifactId>", configuration));
    repo.judge_fast(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn images_are_not_pushed_unless_the_arguments_say_so() {
    let members = r#"@Test void images() {
        assert Boolean.getBoolean("docker.skip.push") && System.getProperty("jib.skip").equals("false");
    }"#;
    let repo = scales(Repo::named("repo"), members);
    repo.write("polymut.toml", "[[project]]\npath = \".\"\nargs = [\"-Djib.skip=false\"]\n");
    repo.judge_fast(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn a_failing_test_stops_the_project_and_is_shown() {
    let repo = scales(Repo::named("repo"), r#"@Test void broken() { Assertions.fail("the spring is bent"); }"#);
    repo.polymut(&["run"]).assert_exit(3).assert_says("the spring is bent").assert_says("-Dtest=!ScalesTest#broken");
}

#[test]
#[ignore = "slow"]
fn odd_text_in_an_odd_folder_is_judged_as_clean_text_is() {
    let repo = scales(Repo::named("l'été \"1\" [a]"), "");
    let odd = SCALES.replace("    return", "\t/* 😀 */ return").replace("gross", "größe").replace('\n', "\r\n");
    repo.write(SOURCE, odd.trim_end());
    repo.assert_engines_agree(&[ARITHMETIC]);
}

#[test]
fn testng_suites_providers_dependencies_factories_and_listeners_are_judged_as_maven_does() {
    Repo::fixture("java/regatta").judge_fast(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn tests_that_read_class_files_members_and_jars_see_the_mutant_and_no_instrumentation() {
    Repo::fixture("java/customs").judge_fast(&["--operator=arithmetic,statement"]);
}

#[test]
#[ignore = "slow"]
fn the_tests_start_in_the_working_directory_on_both_engines() {
    let repo =
        scales(Repo::named("repo"), r#"@Test void bench() { assert new java.io.File("weights.txt").exists(); }"#);
    repo.write("bench/weights.txt", "");
    repo.write("polymut.toml", "[[project]]\npath = \".\"\nworking-directory = \"bench\"\n");
    repo.judge_fast(&[ARITHMETIC, "--verify=1"]).assert_says("0 disagreements");
}

/// A project of [`SCALES`] with this configuration of the Invoker plugin, whose sample checks `tare`.
fn with_invoker(configuration: &str) -> Repo {
    let repo = scales(Repo::named("repo"), "");
    let plugins = format!(
        "<plugin><artifactId>maven-jar-plugin</artifactId><version>3.4.2</version></plugin>
        <plugin><artifactId>maven-invoker-plugin</artifactId><version>3.9.1</version>
        <configuration>{configuration}<goals>validate</goals><addTestClassPath>true</addTestClassPath>
        <cloneProjectsTo>target/it</cloneProjectsTo></configuration>
        <executions><execution><goals><goal>install</goal><goal>run</goal></goals></execution></executions></plugin></plugins>"
    );
    repo.write("pom.xml", repo.read("pom.xml").replace("</plugins>", &plugins));
    repo.write(
        SOURCE,
        SCALES.replace("all-undetected", "all-killed, plain").replace("all-detected", "all-killed, fast"),
    );
    let sample = "<groupId>shop</groupId><artifactId>sample</artifactId><version>1</version><packaging>pom</packaging>";
    repo.write("src/it/sample/pom.xml", format!("<project><modelVersion>4.0.0</modelVersion>{sample}</project>"));
    repo.write("src/it/sample/postbuild.groovy", "assert Class.forName('Scales').tare(1) == 4");
    repo
}

#[test]
#[ignore = "slow"]
fn the_sample_projects_of_the_invoker_plugin_judge_the_survivors_and_nothing_is_installed() {
    with_invoker("").judge(&[ARITHMETIC, "--jobs=1"]);
    assert!(!std::env::home_dir().unwrap().join(".m2/repository/bikes").exists());
}

#[test]
#[ignore = "slow"]
fn an_invoker_plugin_that_installs_into_a_shared_repository_stops_the_project() {
    let repo = with_invoker("<localRepositoryPath>../repository</localRepositoryPath>");
    repo.polymut(&["run"]).assert_exit(3).assert_says("-Dinvoker.skip");
}
