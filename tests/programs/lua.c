/* Runs workout.lua, which is compiled in so that a machine with no files can run it too. */
#include <stdio.h>
#include <stdlib.h>

#include "lauxlib.h"
#include "lua.h"
#include "lualib.h"

static const char script[] = {
#embed "workout.lua"
    , 0};

int main(int argc, char **argv) {
  lua_State *lua = luaL_newstate();
  luaL_openlibs(lua);
  lua_pushinteger(lua, argc > 1 ? atoi(argv[1]) : 1);
  lua_setglobal(lua, "rounds");
  if (luaL_dostring(lua, script)) {
    printf("error: %s\n", lua_tostring(lua, -1));
    return 1;
  }
  lua_close(lua);
  return 0;
}
