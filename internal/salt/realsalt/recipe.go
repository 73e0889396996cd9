package realsalt

import "strings"

// recipeNumber goes up when a release would be installed in another way. It names the
// cache's shelf and is in each marker, so that an older install never passes for a newer.
const recipeNumber = 2

// A recipe says what a release runs on, as far as its source does not.
type recipe struct {
	// bundled is the Python in the release's own packages. Before 3005 they ran on the system's.
	bundled string
	// pythons are the minor versions that it runs on, best first.
	pythons []string
	// packages stand in for a lock file. What old releases declare has no upper bounds, and no longer works.
	packages []string
}

func recipeFor(release Release) recipe {
	const modern = "Jinja2 msgpack PyYAML looseversion packaging distro cryptography cherrypy jmespath croniter "
	const python2 = "Jinja2<2.11 MarkupSafe<2 PyYAML<5.4 pyzmq==16.0.2 pycrypto==2.6.1 futures "
	const early3 = "Jinja2<3.1 MarkupSafe<2.1 msgpack<1.1 pyzmq<23 importlib-metadata<5 PyYAML jmespath distro contextvars pycryptodomex cherrypy packaging "
	pyzmq := "pyzmq"
	if release.AuthVersion() < 3 {
		pyzmq = "pyzmq<26"
	}
	switch {
	case release.Major >= 3008:
		return newRecipe("3.14", "3.13 3.12 3.11 3.10", modern+"pyzmq tornado xxhash aiohttp")
	case release.Major == 3007 && release.Patch >= 15:
		return newRecipe("3.11", "3.10", modern+"tornado xxhash pycryptodomex aiohttp "+pyzmq)
	case release.Major == 3007:
		return newRecipe("3.10", "3.11", modern+"tornado xxhash pycryptodomex aiohttp "+pyzmq)
	case release.Major == 3006 && release.Patch >= 27:
		return newRecipe("3.11", "3.10 3.9", modern+"pycryptodomex "+pyzmq)
	case release.Major == 3006:
		return newRecipe("3.10", "3.9 3.8", modern+"pycryptodomex "+pyzmq)
	case release.Major == 3005:
		return newRecipe("3.9", "3.8", early3)
	case release.Major >= 3003:
		return newRecipe("", "3.8 3.9", early3)
	case release.Major >= 3001:
		return newRecipe("", "3.8 3.7", early3)
	case release.Major == 3000:
		return newRecipe("", "2.7", python2+"msgpack==0.6.2 singledispatch backports_abc cherrypy<18")
	}
	return newRecipe("", "2.7", python2+"msgpack-python==0.4.8 tornado==4.2.1 "+cherryPyFor(release))
}

func cherryPyFor(release Release) string {
	if release.Major < 2018 {
		// These switch on the engine's timeout monitor, which CherryPy 12 removed.
		return "cherrypy<12"
	}
	return "cherrypy<18"
}

func newRecipe(bundled, others, packages string) recipe {
	// With setproctitle each of a master's processes shows its role, which is how workers are found.
	return recipe{bundled, strings.Fields(bundled + " " + others), strings.Fields(packages + " psutil setproctitle requests")}
}
